//! Takes two trees, and says what the change between them proves.
//!
//! [`evidence`] runs experiments in a [`Lab`], and [`rules`] turns their results into findings.

pub mod evidence;
mod lab;
pub mod rules;

pub use lab::Lab;
