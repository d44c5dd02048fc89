//! What happens to tasks once they are approved.
//!
//! [`export`] writes them as a folder, [`run`] plays them against an agent, [`results`] reads and sums up the
//! trials, and [`gate`] holds one run against another. These meet in one format, the verdict line, so none of them
//! needs the database. [`health`] reads the stored runs, and proposes changes to the suites.

pub mod catalogue;
pub mod export;
pub mod gate;
pub mod health;
pub mod results;
pub mod run;
