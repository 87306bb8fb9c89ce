use durations::format;

#[test]
fn units_that_are_zero_are_left_out() {
    assert_eq!(format(3605), "1h5s");
}

#[test]
fn no_time_is_zero_seconds() {
    assert_eq!(format(0), "0s");
}
