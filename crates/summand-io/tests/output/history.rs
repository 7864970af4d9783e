use std::fs;

use summand_io::History;

#[test]
fn each_row_is_on_disk_at_once_in_its_shortest_form() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("new/folder/history.csv");
    let mut history = History::create(&path, ["step", "time, s"]).unwrap();
    assert_eq!(fs::read_to_string(&path).unwrap(), "step,\"time, s\"\n");
    for row in [[0.0, 0.1], [4000.0, 1e-30], [f64::NAN, f64::NEG_INFINITY]] {
        history.row(row).unwrap();
    }
    assert_eq!(
        fs::read_to_string(&path).unwrap(),
        "step,\"time, s\"\n0,0.1\n4000,1e-30\nNaN,-inf\n"
    );
}

#[test]
fn values_read_back_exactly() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("history.csv");
    let values = [0.1 + 0.2, -1.0 / 3.0, -0.0, 100.0, 1e20, f64::MAX, 5e-324];
    let mut history = History::create(&path, ["value"]).unwrap();
    for value in values {
        history.row([value]).unwrap();
    }
    let rows = csv::Reader::from_path(&path).unwrap().into_deserialize::<f64>();
    let bits: Vec<u64> = rows.map(|value| value.unwrap().to_bits()).collect();
    assert_eq!(bits, values.map(f64::to_bits));
}

#[test]
fn a_row_of_the_wrong_length_is_refused_and_leaves_no_trace() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("history.csv");
    let mut history = History::create(&path, ["a", "b"]).unwrap();
    assert_eq!(
        history.row([1.0, 2.0, 3.0]).unwrap_err().to_string(),
        format!("cannot write {}: the row has 3 values, but there are 2 columns", path.display())
    );
    history.row([4.0, 5.0]).unwrap();
    assert_eq!(fs::read_to_string(&path).unwrap(), "a,b\n4,5\n");
}

#[test]
fn a_history_without_columns_is_refused() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("history.csv");
    let error = History::create(&path, [""; 0]).unwrap_err();
    assert!(error.to_string().ends_with("a history needs at least one column"), "{error}");
    assert!(!path.exists());
}

#[test]
fn a_bad_path_is_named_with_the_cause() {
    let folder = tempfile::tempdir().unwrap();
    let cause = fs::File::create(folder.path()).unwrap_err();
    assert_eq!(
        History::create(folder.path(), ["a"]).unwrap_err().to_string(),
        format!("cannot write {}: {cause}", folder.path().display())
    );
}
