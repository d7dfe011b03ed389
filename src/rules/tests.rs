//! The evaluator in process. What needs a real worker is tested through the server.

use std::time::Duration;

use serde_json::json;

use super::{
    FaultCause, Verdict, check_params,
    eval::Evaluator,
    limits::{Limits, MIB},
    wire::{Progress, Step},
};
use crate::base::Code;

const INPUT: &str = r#"{"kind": "push", "n": 2, "env": "prod", "tags": ["a", "b", "c"], "user": {"token": "hunter2"}}"#;

fn run(exprs: &[&str]) -> Verdict {
    let exprs: Vec<_> = exprs.iter().map(|expr| expr.to_string()).collect();
    Evaluator::default().first_match(&exprs, br#"{"kinds": ["push"]}"#, INPUT.as_bytes(), |_| ())
}

fn detail(expr: &str) -> String {
    match run(&[expr]) {
        Verdict::Fault {
            cause: FaultCause::Error,
            detail: Some(detail),
            ..
        } => detail,
        other => panic!("{expr} gave {other:?}"),
    }
}

#[test]
fn the_first_rule_whose_first_output_is_true_wins() {
    assert_eq!(
        run(&["false", "null", "empty", "false, true"]),
        Verdict::NoMatch
    );
    assert_eq!(run(&["false", "0, error", "error"]), Verdict::Matched(1));
    assert_eq!(
        run(&[".kind | IN($params.kinds[]) # a comment"]),
        Verdict::Matched(0)
    );
}

#[test]
fn an_error_ends_evaluation_at_its_rule() {
    for broken in [".missing[]", "1 +", "env"] {
        let verdict = run(&["false", broken, "true"]);
        assert!(
            matches!(
                verdict,
                Verdict::Fault {
                    rule_index: 1,
                    cause: FaultCause::Error,
                    ..
                }
            ),
            "{verdict:?}"
        );
    }
}

#[test]
fn expressions_give_what_gojq_gives() {
    let wrong: Vec<_> = include_str!("dialect.cases")
        .lines()
        .map(|line| line.rsplit_once(" => ").unwrap())
        .map(|(expr, outputs)| (expr, run(&[&format!("[{expr}] == {outputs}")])))
        .filter(|(_, verdict)| *verdict != Verdict::Matched(0))
        .collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn functions_that_reach_outside_are_refused_wherever_they_stand() {
    let names = "env $ENV input inputs input_filename debug debug(1) stderr halt halt(1) halt_error now localtime";
    let mut evaluator = Evaluator::default();
    for name in names.split(' ').chain([r#"strflocaltime("%H")"#]) {
        for around in [
            "X",
            r#""\(X)""#,
            "def unused: X; 1",
            ".[X:]",
            ". as {(X): $a} | 1",
            "nosuch | try X",
        ] {
            let expr = around.replace('X', name);
            assert_eq!(
                evaluator.check(&expr).unwrap_err().code,
                Code::ForbiddenFunction,
                "{expr}"
            );
        }
    }
    for expr in [r#"import "a" as a; 1"#, r#"include "a"; 1"#, "{$ENV}"] {
        assert_eq!(
            evaluator.check(expr).unwrap_err().code,
            Code::ForbiddenFunction,
            "{expr}"
        );
    }
}

#[test]
fn forbidden_names_are_fine_as_data() {
    for expr in [
        ".env",
        r#""now""#,
        "{input: 1}",
        "{env}",
        "1 # debug",
        "def now: 1; now",
        "1 as $env | $env",
    ] {
        assert_eq!(run(&[expr]), Verdict::Matched(0), "{expr}");
    }
}

#[test]
fn a_refusal_names_the_place() {
    for (expr, message) in [
        ("", "line 1, column 1: expected term"),
        (".a ==\n  (1 + )", "line 2, column 8: expected term"),
        (
            r#""é" | nosuch(1)"#,
            "line 1, column 7: no function nosuch takes 1 argument",
        ),
        (
            ".a == $b",
            "line 1, column 7: $b is not defined; a rule is given only $params",
        ),
        (
            ".a == 'b'",
            "line 1, column 7: expected token; strings take straight double quotes",
        ),
        (r#".a == "b"#, "line 1, column 9: expected closing quote"),
        ("1 2", "line 1, column 3: expected an operator or the end"),
    ] {
        let error = Evaluator::default().check(expr).unwrap_err();
        assert_eq!(
            (error.code, error.message().as_str()),
            (Code::InvalidExpression, message)
        );
    }
}

#[test]
fn a_literal_pattern_that_cannot_compile_is_refused_in_every_function_and_place() {
    for call in [
        r#"test("^(?!wip)")"#,
        r#"match("(a)\\1"; "g")"#,
        r#"capture("(" + "a")"#,
        r#"scan("[")"#,
        r#"test(["(", "i"])"#,
        r#"splits("*")"#,
        r#"split("("; null)"#,
        r#"sub("("; "")"#,
        r#"gsub("a"; ""; "q")"#,
        r#"test(.kind; "q")"#,
    ] {
        for around in [
            "X",
            "any(.tags[]; X)",
            "def f: X; f",
            r#""\(try X)""#,
            ".[X:]",
        ] {
            let expr = around.replace('X', call);
            let refusal = Evaluator::default().check(&expr).expect_err(&expr);
            assert_eq!(refusal.code, Code::InvalidExpression);
            assert!(refusal.cause.contains("regex"), "{expr}: {refusal}");
        }
    }
    let refusal = Evaluator::default()
        .check(r#".kind | test("^(?!wip)")"#)
        .unwrap_err();
    assert!(
        refusal
            .cause
            .starts_with("line 1, column 9: regex error: look-around"),
        "{refusal}"
    );
}

#[test]
fn a_header_name_with_capitals_is_refused_with_its_lower_case_form() {
    for expr in [
        r#".headers["X-GitHub-Event"] == "push""#,
        r#".headers."X-GitHub-Event""#,
        r#"getpath(["headers", "X-GitHub-Event"])"#,
        r#".["headers"]["X-GitHub-Event"]?"#,
        r#".n > 1 and (.headers | has("X-GitHub-Event"))"#,
        r#"select(.n) | if .headers | .["X-GitHub-Event"] then 1 else 0 end"#,
        r#"IN(.headers["X-GitHub-Event"] // ""; "push")"#,
    ] {
        let refusal = Evaluator::default().check(expr).expect_err(expr);
        assert!(
            refusal.cause.ends_with(r#"write "x-github-event""#),
            "{refusal}"
        );
    }
}

#[test]
fn what_may_be_right_is_not_refused() {
    for expr in [
        r#".headers["x-github-event"] == "Push""#,
        r#".payload.headers["Subject"]"#,
        r#".payload | .headers["Subject"]"#,
        r#"any(.payload.mails[]; .headers.Subject)"#,
        r#".payload.mails | any(.headers.Subject)"#,
        r#".kind | split("(")"#,
        r#".kind | test("(\(.n))")"#,
        r#".kind | test("a # ("; "x")"#,
        r#"def test(text): . == text; .kind | test("(")"#,
    ] {
        assert_eq!(Evaluator::default().check(expr), Ok(()), "{expr}");
    }
}

#[test]
fn a_stored_rule_that_a_save_would_now_refuse_still_runs() {
    let stored = [r#".headers["X-GitHub-Event"]"#, r#"true or test("(?!x)")"#];
    assert_eq!(run(&stored), Verdict::Matched(1));
}

#[test]
fn a_subject_is_a_string_or_a_number_and_null_is_none() {
    let subject = |expr| Evaluator::default().subject(expr, b"{}", INPUT.as_bytes(), || ());
    assert_eq!(
        subject(r#""\(.kind)/\(.n)", error"#),
        Ok(Some("push/2".into()))
    );
    assert_eq!(subject(".n"), Ok(Some("2".into())));
    assert_eq!(subject(r#""x" * 200"#), Ok(Some("x".repeat(200))));
    for none in [".missing", "empty", r#""""#] {
        assert_eq!(subject(none), Ok(None), "{none}");
    }
    for (expr, detail) in [
        ("false", "a string, a number or null"),
        (".user", "a string, a number or null"),
        (r#""é" * 101"#, "202 bytes"),
        (r#""a\u0000""#, "unprintable"),
        (".user.token.login", "cannot index a string"),
    ] {
        assert!(subject(expr).unwrap_err().contains(detail), "{expr}");
    }
}

#[test]
fn a_fault_names_types_and_not_the_payload() {
    assert_eq!(
        detail(".user.token.login"),
        r#"cannot index a string with "login""#
    );
    assert_eq!(
        detail(".user - .n"),
        "cannot calculate an object - a number"
    );
    assert_eq!(
        detail(".user.token | fromjson"),
        "cannot parse a string as JSON"
    );
    assert_eq!(
        detail(r#"test(.user.token + "(")"#),
        "regex error: unclosed group"
    );
    assert_eq!(detail(r#"error("no owner")"#), "no owner");
}

#[test]
fn limits_tell_one_slow_rule_from_many_and_grow_with_the_input() {
    let cause = |bytes, step, step_ms, rules_ms| {
        let progress = Progress {
            step,
            in_step: Duration::from_millis(step_ms),
            in_rules: Duration::from_millis(rules_ms),
        };
        let overrun = Limits::for_input(bytes).time_overrun(&progress)?;
        Some(overrun.cause)
    };
    assert_eq!(cause(0, Step::Rule(1), 50, 250), None);
    assert_eq!(
        cause(0, Step::Rule(1), 1000, 1000),
        Some(FaultCause::Timeout)
    );
    assert_eq!(
        cause(0, Step::Rule(1), 10, 3000),
        Some(FaultCause::BudgetExhausted)
    );
    assert_eq!(cause(0, Step::Prepare, 1000, 0), None);
    assert_eq!(cause(25 * MIB, Step::Rule(1), 1000, 3000), None);
}

#[test]
fn params_are_flat_and_small() {
    let good = json!({"s": "a", "n": 1.5, "b": false, "names": ["a"], "numbers": [1], "none": []});
    assert_eq!(&check_params(&good).unwrap(), good.as_object().unwrap());
    let long = json!({"a": "x".repeat(16 * 1024)});
    for bad in [
        json!([]),
        json!({"a": null}),
        json!({"a": {}}),
        json!({"a": [1, "b"]}),
        json!({"a": [true]}),
        long,
    ] {
        assert_eq!(check_params(&bad).unwrap_err().code, Code::InvalidParams);
    }
}
