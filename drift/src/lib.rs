//! Tells a change in demand from a change in the agent.
//!
//! [`request_types`] gives people stable, named groups of cases. [`findings`] searches for what changed
//! without being bound to those groups, since a change rarely follows the borders of one clustering.

pub mod findings;
pub mod request_types;
pub mod vectors;
