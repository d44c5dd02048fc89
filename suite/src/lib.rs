//! Exports approved tasks and summarises their trials.
