//! Groups cases by what the user asked for.
