mod causes;
mod gradle;
mod maven;
mod settings;

use crate::harness::Selection;
use crate::harness::bench::{Bench, assert_unsound, failure, ids, test};
use crate::stack::runner::open;
