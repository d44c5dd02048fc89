//! The bodies with which an OTLP/HTTP server answers in protobuf.

use prost::Message;

#[derive(Message)]
struct ExportResponse {
    #[prost(message, optional, tag = 1)]
    partial_success: Option<CountAndMessage>,
}

/// `ExportPartialSuccess` and `google.rpc.Status` have the same first two fields.
#[derive(Message)]
struct CountAndMessage {
    #[prost(uint64, tag = 1)]
    count: u64,
    #[prost(string, tag = 2)]
    message: String,
}

/// For a 200: how many spans or log records were rejected and why, if any were.
pub fn success(rejected: Option<(u64, String)>) -> Vec<u8> {
    ExportResponse { partial_success: rejected.map(|(count, message)| CountAndMessage { count, message }) }
        .encode_to_vec()
}

/// For any other status.
pub fn failure(message: String) -> Vec<u8> {
    CountAndMessage { count: 0, message }.encode_to_vec()
}
