//! Python, tested with pytest.

pub mod runner;
pub mod syntax;
