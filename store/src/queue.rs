//! Who is reviewing which task.
