use summand_io::progress;

#[test]
fn every_step_is_yielded_whether_or_not_their_number_is_known() {
    assert!(progress(0..4000_u64).eq(0..4000));
    assert!(progress(0..0).eq(0..0));
    assert!(progress(0..).take(3).eq(0..3));
}
