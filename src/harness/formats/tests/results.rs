use super::*;

fn fault(case: &Case) -> &Fault {
    match &case.outcome {
        Outcome::Failed(fault) => fault,
        other => panic!("{other:?}"),
    }
}

#[test]
fn junit_cases_are_counted_whatever_the_header_says() {
    let text = "<testsuites tests='15' failures='0'><testsuite name='s' tests='0'>
        <testcase name='plain'><properties><property name='k' value='v'/></properties></testcase>
        <testcase name='failed'><failure message='no'/><failure message='again'/></testcase>
        <testcase name='raised'><error/></testcase>
        <testcase name='twice'><skipped/></testcase><system-out/>
        <testcase name='twice'><skipped/><failure/></testcase>
        <testcase name='retried'><flakyFailure/></testcase>
        <testcase name='disabled' status='notrun'/><testcase name='said' status='fail'/>
        </testsuite></testsuites>";
    let report = results(text).unwrap();
    assert_eq!((letters(&report).as_str(), report.failed), ("PFFSFPSF", false));
    assert_eq!(fault(&report.cases[1]).message, "no");
    assert_eq!(results("<testsuites tests='3'/>"), Ok(Report::default()));
}

#[test]
fn a_junit_case_knows_its_suites_and_file() {
    let text = suite(
        "<testsuite name='inner' file='a.php'><testcase name='t' classname='A' line='7'>
         <system-out> out </system-out><system-err><![CDATA[err]]></system-err></testcase>
         <testcase name='u' file='./b.rb'/></testsuite>",
    );
    let cases = junit::parse(&text).unwrap().cases;
    let expected = Case {
        suites: vec!["s".into(), "inner".into()],
        class: "A".into(),
        name: "t".into(),
        method: None,
        file: Some("a.php".into()),
        line: Some(7),
        outcome: Outcome::Passed,
    };
    assert_eq!((&cases[0], cases[1].file.as_deref()), (&expected, Some("./b.rb")));
}

#[test]
fn a_nameless_case_is_never_a_pass() {
    assert!(results(&suite("<testcase time='0'/>")).unwrap_err().contains("cut short"));
    let class_failed = suite("<testcase name='' classname='A'><error/></testcase>");
    assert_eq!(letters(&results(&class_failed).unwrap()), "F");
}

#[test]
fn an_error_outside_any_case_fails_the_report() {
    let report = results(&suite("<testcase name='t'/><error message='no plan'/>")).unwrap();
    assert_eq!((report.failed, report.errors), (true, vec!["no plan".to_owned()]));
}

#[test]
fn colours_and_control_characters_do_not_spoil_a_report() {
    let body =
        "<testcase name='t'><failure message='&#27;[31ma&#x0; b&#10;c'>\x1b[0md\x07</failure>
        </testcase>";
    let report = results(&format!("\u{feff}\n{}", suite(body))).unwrap();
    assert_eq!(fault(&report.cases[0]), &Fault::new("", "a b\nc", "d"));
}

#[test]
fn only_a_passed_trx_outcome_passes() {
    let outcomes = ["Passed", "NotExecuted", "Inconclusive", "Failed", "Error", "NotRunnable", ""];
    let all = outcomes.map(|outcome| format!("<UnitTestResult testName='t' outcome='{outcome}'/>"));
    let report = results(&test_run(&all.concat(), COMPLETED)).unwrap();
    assert_eq!((letters(&report).as_str(), report.failed), ("PSSFFFF", false));
}

#[test]
fn a_trx_result_is_joined_to_its_method_and_speaks_for_its_rows() {
    let result =
        "<UnitTestResult testId='1' testName='Adds (2 rows)' outcome='Passed'><InnerResults>
        <UnitTestResult testName='row 1' outcome='Passed'/>
        <UnitTestResult testName='row 2' outcome='Failed'><Output><ErrorInfo>
        <Message>no&#xD;\nway</Message><StackTrace>at A.Adds()</StackTrace></ErrorInfo></Output>
        </UnitTestResult></InnerResults></UnitTestResult>";
    let rest = r"<TestDefinitions><UnitTest id='1'><TestMethod codeBase='C:\bin\T.dll' name='Adds'
        className='Ns.A, T, Version=1.0'/></UnitTest></TestDefinitions>";
    let cases = trx::parse(&test_run(result, &format!("{rest}{COMPLETED}"))).unwrap().cases;
    let expected = Case {
        suites: vec!["T.dll".into()],
        class: "Ns.A".into(),
        name: "Adds (2 rows)".into(),
        method: Some("Adds".into()),
        outcome: Outcome::Failed(Fault::new("", "no\nway", "at A.Adds()")),
        ..Case::default()
    };
    assert_eq!(cases, [expected]);
}

#[test]
fn a_trx_summary_tells_of_a_crash_and_must_be_there() {
    let summary = "<ResultSummary outcome='Failed'><RunInfos>
        <RunInfo outcome='Warning'><Text>skipped</Text></RunInfo>
        <RunInfo outcome='Error'><Text>host crashed</Text></RunInfo></RunInfos></ResultSummary>";
    let report = results(&test_run("", summary)).unwrap();
    assert_eq!((report.failed, report.errors), (true, vec!["host crashed".to_owned()]));
    assert!(results(&test_run("", "")).unwrap_err().contains("no summary"));
}
