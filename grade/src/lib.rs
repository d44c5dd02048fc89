//! Graders, and the environment that answers a replayed agent's tool calls.
