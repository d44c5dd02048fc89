//! Requests, their vectors, and the published request types.
