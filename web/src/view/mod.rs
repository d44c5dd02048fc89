//! Turns stored things into what the templates show. Pure: nothing here reads the database.

pub mod differences;
pub mod editor;
pub mod format;
pub mod marked;
pub mod passage;
pub mod transcript;
