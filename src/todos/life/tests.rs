use super::*;
use crate::{
    access::credential::Kind,
    base::{Code, CredentialId, Result, Span, Time, TodoId},
};

const START: Time = Time(1_000_000_000);
const LEASE: Span = Span(300);
const MAX_ATTEMPTS: i64 = 3;

fn claimer(name: &str) -> Claimer {
    Claimer {
        kind: Kind::Key,
        credential_id: CredentialId::mint(),
        claimant: None,
        token_digest: name.into(),
        session_digest: Some(name.into()),
        is_fenced: false,
        lease_seconds: LEASE.0,
    }
}

fn token_of(name: &str) -> Proof {
    Proof {
        token_digest: Some(name.into()),
        ..Proof::default()
    }
}

fn session_of(name: &str) -> Proof {
    Proof {
        session_digest: Some(name.into()),
        ..Proof::default()
    }
}

fn todo_token() -> Proof {
    Proof {
        has_todo_token: true,
        ..Proof::default()
    }
}

fn claimed_by(claimer: Claimer) -> Life {
    let mut life = Life::new(START);
    life.claim(START, claimer).unwrap();
    life
}

fn lapsed() -> Life {
    let mut life = claimed_by(claimer("ann"));
    life.settle(START + LEASE, MAX_ATTEMPTS);
    life
}

fn close(life: &mut Life, proof: &Proof, outcome: Outcome) -> Result<Acceptance> {
    let closing = Closing {
        outcome,
        note: Note::default(),
        result_bytes: None,
        next_try: NextTry::AsUsual,
    };
    life.close(START, proof, closing, MAX_ATTEMPTS)
}

#[track_caller]
fn assert_conflict<T: std::fmt::Debug>(result: Result<T>) {
    assert_eq!(result.unwrap_err().code, Code::Conflict);
}

#[test]
fn a_todo_has_one_claim_at_a_time() {
    let mut life = claimed_by(claimer("ann"));
    assert_eq!(life.ready_at, Some(START + LEASE));
    assert_conflict(life.claim(START, claimer("bob")));
}

#[test]
fn a_pending_todo_can_be_claimed_after_the_clock_has_stepped_back() {
    let earlier = START - Span::hours(1);
    let mut life = Life::new(START);
    life.settle(earlier, MAX_ATTEMPTS);
    life.claim(earlier, claimer("ann")).unwrap();
    assert_eq!(life.ready_at, Some(earlier + LEASE));
}

#[test]
fn a_lease_lapses_at_its_end_and_spends_the_attempt() {
    let mut life = claimed_by(claimer("ann"));
    life.settle(Time((START + LEASE).0 - 1), MAX_ATTEMPTS);
    assert_eq!(life.state, State::Claimed);

    life.settle(START + Span::days(1), MAX_ATTEMPTS);
    assert_eq!(life.state, State::Pending);
    assert_eq!(life.ready_at, Some(START + LEASE));
    assert_eq!(life.attempt, 1);
    assert_eq!(life.last_ending().unwrap().outcome, Outcome::LeaseExpired);
}

#[test]
fn the_lapse_of_the_last_attempt_makes_a_dead_letter() {
    let mut life = claimed_by(claimer("ann"));
    life.settle(START + LEASE, 1);
    assert_eq!(life.state, State::Dead);
    assert_eq!(life.ended_at, Some(START + LEASE));
    assert!(!life.is_live());
}

#[test]
fn retry_delays_double_up_to_fifteen_minutes_until_the_attempts_are_spent() {
    let max_attempts = 8;
    let mut life = Life::new(START);
    let mut now = START;
    let mut delays = Vec::new();
    while let Some(due_at) = life.ready_at {
        delays.push(due_at.since(now).0);
        now = due_at;
        life.settle(now, max_attempts);
        life.claim(now, claimer("ann")).unwrap();
        let failure = Closing {
            outcome: Outcome::Failed,
            note: Note::default(),
            result_bytes: None,
            next_try: NextTry::AsUsual,
        };
        life.close(now, &token_of("ann"), failure, max_attempts)
            .unwrap();
    }
    assert_eq!(delays, [0, 30, 60, 120, 240, 480, 900, 900]);
    assert_eq!(life.state, State::Dead);
}

#[test]
fn a_heartbeat_shortens_a_lease_only_when_it_names_a_length() {
    let proof = token_of("ann");
    let mut life = claimed_by(claimer("ann"));
    life.heartbeat(START + Span(100), &proof, None).unwrap();
    assert_eq!(life.ready_at, Some(START + Span(400)));

    life.heartbeat(START, &proof, Some(Span(1000))).unwrap();
    life.heartbeat(START, &proof, None).unwrap();
    assert_eq!(life.ready_at, Some(START + Span(1000)));

    life.heartbeat(START, &proof, Some(Span(5))).unwrap();
    assert_eq!(life.ready_at, Some(START + Span(5)));
}

#[test]
fn a_release_is_free_except_with_a_todo_token() {
    let mut life = claimed_by(claimer("ann"));
    close(&mut life, &token_of("ann"), Outcome::Released).unwrap();
    assert_eq!(life.attempt, 0);

    for _ in 0..MAX_ATTEMPTS {
        life.claim(START, claimer("ann")).unwrap();
        close(&mut life, &todo_token(), Outcome::Released).unwrap();
    }
    assert_eq!(life.state, State::Dead);
}

#[test]
fn only_the_same_call_with_its_token_is_a_repeat() {
    let mut life = claimed_by(claimer("ann"));
    close(&mut life, &token_of("ann"), Outcome::Failed).unwrap();
    let before = life.clone();

    let again = close(&mut life, &token_of("ann"), Outcome::Failed);
    assert_eq!(again, Ok(Acceptance::Repeat));
    assert_conflict(close(&mut life, &Proof::default(), Outcome::Failed));
    assert_conflict(close(&mut life, &token_of("ann"), Outcome::Completed));
    assert_eq!(life, before);
}

#[test]
fn after_a_lapse_only_a_completion_counts() {
    let proof = token_of("ann");
    let mut life = lapsed();
    assert_conflict(life.heartbeat(START, &proof, None));
    assert_conflict(close(&mut life, &proof, Outcome::Failed));
    assert_conflict(close(&mut life, &proof, Outcome::Released));

    close(&mut life, &proof, Outcome::Completed).unwrap();
    assert_eq!(life.state, State::Done);
}

#[test]
fn a_late_completion_is_refused_once_anyone_else_has_acted() {
    let mut reclaimed = lapsed();
    reclaimed.claim(START + LEASE, claimer("bob")).unwrap();
    assert_conflict(close(&mut reclaimed, &token_of("ann"), Outcome::Completed));
    assert_conflict(close(
        &mut reclaimed,
        &session_of("ann"),
        Outcome::Completed,
    ));

    let mut canceled = lapsed();
    canceled.cancel(START + LEASE).unwrap();
    assert_conflict(close(&mut canceled, &token_of("ann"), Outcome::Completed));
}

#[test]
fn a_fence_admits_only_the_lease_token_or_the_todo_token() {
    let fenced = claimed_by(Claimer {
        is_fenced: true,
        ..claimer("ann")
    });
    for proof in [Proof::default(), session_of("ann"), token_of("bob")] {
        assert_conflict(fenced.clone().heartbeat(START, &proof, None));
        assert_conflict(close(&mut fenced.clone(), &proof, Outcome::Completed));
    }
    for proof in [token_of("ann"), todo_token()] {
        close(&mut fenced.clone(), &proof, Outcome::Completed).unwrap();
    }
}

#[test]
fn the_operator_interrupts_for_free_and_retries_with_fresh_attempts() {
    let mut life = claimed_by(claimer("ann"));
    assert_conflict(life.retry(START));
    life.interrupt(START, Outcome::Revoked).unwrap();
    assert_eq!(life.attempt, 0);
    assert_conflict(life.interrupt(START, Outcome::Revoked));

    life.claim(START, claimer("ann")).unwrap();
    life.cancel(START).unwrap();
    let disposition = life.last_ending().unwrap().disposition;
    assert_eq!(disposition, Disposition::Canceled);
    assert_conflict(life.cancel(START));

    life.retry(START + Span(9)).unwrap();
    assert_eq!(life.ready_at, Some(START + Span(9)));
    assert_eq!(life.attempt, 0);
    assert_eq!(life.attempts_total, 2);
}

#[test]
fn only_the_latest_attempts_are_kept() {
    let mut life = Life::new(START);
    for _ in 0..ATTEMPTS_KEPT + 2 {
        life.claim(START, claimer("ann")).unwrap();
        close(&mut life, &token_of("ann"), Outcome::Released).unwrap();
    }
    assert_eq!(life.attempts.len(), ATTEMPTS_KEPT);
    assert_eq!(life.attempts[0].seq, 3);
}

#[test]
fn an_attempt_keeps_its_stored_field_names() {
    let stored = serde_json::json!({
        "seq": 1, "attempt": 1, "claimed_at": 5,
        "by": {
            "kind": "key", "credential_id": "cr_1", "token": "a", "session": "b",
            "fenced": true, "lease_seconds": 60,
        },
        "end": {
            "at": 9, "outcome": "failed", "disposition": "retry_scheduled", "note": {},
            "overtaken": true,
        },
    });
    let attempt: Attempt = serde_json::from_value(stored.clone()).unwrap();
    assert_eq!(serde_json::to_value(attempt).unwrap(), stored);
}

fn close_asking(life: &mut Life, proof: &Proof, outcome: Outcome, next_try: NextTry) {
    let closing = Closing {
        outcome,
        note: Note::default(),
        result_bytes: None,
        next_try,
    };
    life.close(START, proof, closing, MAX_ATTEMPTS).unwrap();
}

#[test]
fn a_delayed_todo_is_pending_from_the_end_of_its_delay() {
    let end = START + Span(60);
    let mut life = Life::new(START);
    life.delay_until(START, end);
    life.settle(Time(end.0 - 1), MAX_ATTEMPTS);
    assert_conflict(life.claim(START, claimer("ann")));
    assert_conflict(life.retry(START));

    life.settle(START + Span::days(1), MAX_ATTEMPTS);
    assert_eq!(life.state, State::Pending);
    assert_eq!(life.ready_at, Some(end));
}

#[test]
fn time_does_not_move_a_waiting_todo_but_its_delay_runs_on() {
    let end = START + Span(60);
    let mut waiting = Life::new(START);
    waiting.delay_until(START, end);
    waiting.wait_in_line(1);
    waiting.settle(START + Span::days(1), MAX_ATTEMPTS);
    assert_eq!(waiting.state, State::Waiting);
    assert!(waiting.is_live());

    for (turn_at, state, ready_at) in [
        (START, State::Delayed, end),
        (end + Span(5), State::Pending, end + Span(5)),
    ] {
        let mut life = waiting.clone();
        life.take_turn(turn_at);
        assert_eq!(life.state, state);
        assert_eq!(life.ready_at, Some(ready_at));
        assert_eq!(life.place_in_line, None);
    }
}

#[test]
fn a_release_may_ask_for_a_delay_which_does_not_save_a_spent_todo() {
    let delay = NextTry::After(Span(90));
    let mut life = claimed_by(claimer("ann"));
    close_asking(&mut life, &token_of("ann"), Outcome::Released, delay);
    assert_eq!(life.state, State::Delayed);
    assert_eq!(life.ready_at, Some(START + Span(90)));
    assert_eq!(life.attempt, 0);

    let mut spent = claimed_by(claimer("ann"));
    spent.attempt = MAX_ATTEMPTS;
    close_asking(&mut spent, &todo_token(), Outcome::Released, delay);
    assert_eq!(spent.state, State::Dead);
}

#[test]
fn a_failure_that_asks_for_no_retry_is_a_dead_letter_at_once() {
    let mut life = claimed_by(claimer("ann"));
    close_asking(&mut life, &token_of("ann"), Outcome::Failed, NextTry::Never);
    assert_eq!(life.state, State::Dead);
}

#[test]
fn a_superseded_todo_is_canceled_until_it_is_retried() {
    let mut life = claimed_by(claimer("ann"));
    life.supersede(START, TodoId::mint()).unwrap();
    assert!(life.is_canceled);
    assert_conflict(life.heartbeat(START, &token_of("ann"), None));
    assert_conflict(close(&mut life, &token_of("ann"), Outcome::Completed));

    life.retry(START).unwrap();
    assert!(!life.is_canceled);
    assert_eq!(life.superseded_by, None);
}
