//! Drafting, grading and approving tasks.
