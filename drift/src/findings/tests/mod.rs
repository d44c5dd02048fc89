//! Seeded simulations of whole weeks.
