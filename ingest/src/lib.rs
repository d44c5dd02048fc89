//! Kafka and files, ending in one redact-then-store path.
