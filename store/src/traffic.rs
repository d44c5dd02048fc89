//! Plain traffic counts for each request type.
