//! A regression task: its input, environment, reference, graders and proof.
