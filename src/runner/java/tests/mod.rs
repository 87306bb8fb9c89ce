mod causes;
mod gradle;
mod maven;
mod settings;

use crate::runner::bench::{Bench, assert_unsound, failure, ids, test};
use crate::runner::{Selection, open};
