//! Which runs stand in for which.

use context_bridge::outcome::{covers, identity};

#[test]
fn reruns_compare_equal() {
    for (one, other) in [
        (
            "cd x && cargo test 2>&1 | tail -5",
            "cd ./x/ && cargo test -q",
        ),
        (
            "cargo test cart",
            "RUST_BACKTRACE=1 timeout 60 cargo test cart -- --nocapture",
        ),
        (
            "pytest b.py a.py",
            "uv run python3.12 -m pytest -x --tb short ./a.py b.py",
        ),
        ("npm test", "bash -lc 'npm run --silent test'"),
        (
            "go test -run=TestA ./...",
            "go test -v -count 1 ./... -run TestA",
        ),
        ("mvn test", "./mvnw -q clean test"),
        ("make test", "make -j 4 test"),
    ] {
        assert_eq!(identity(one), identity(other));
        assert!(covers(one, other) && covers(other, one), "{one}");
    }
}

#[test]
fn a_wider_run_covers_a_narrower_one_only() {
    for (wide, narrow) in [
        ("cargo test", "cargo test --lib cart::rounds"),
        ("cargo test --workspace", "cargo test -p shop"),
        ("cargo test && cargo clippy", "cargo clippy"),
        ("pytest", "pytest -k 'tax or cart'"),
        ("pytest tests/", "pytest tests/a.py::test_b"),
        ("pytest a.py b.py", "pytest a.py"),
        ("go test ./...", "go test"),
        ("go test ./cart/...", "go test ./cart -run TestA"),
        ("npm test", "npm test -- cart.test.js"),
        ("mvn test", "mvn test -Dtest=CartTest"),
        ("./gradlew test", "./gradlew test --tests CartTest"),
        ("rspec", "rspec spec/cart_spec.rb:3"),
    ] {
        assert_ne!(identity(wide), identity(narrow));
        assert!(covers(wide, narrow) && !covers(narrow, wide), "{wide}");
    }
}

#[test]
fn runs_of_different_tests_stay_apart() {
    for (one, other) in [
        ("cd a && cargo test", "cd b && cargo test"),
        ("cargo test", "cargo test -p shop"),
        ("cargo test", "cargo test --features tls"),
        ("cargo test", "cargo test -- --ignored"),
        ("cargo test", "cargo build"),
        ("pytest tests/a", "pytest tests/ab"),
        ("pytest", "DB=postgres pytest"),
        ("go test", "go test ./cart"),
        ("npm test", "npm run test:e2e"),
        ("make test", "make -C lib test"),
    ] {
        assert_ne!(identity(one), identity(other));
        assert!(!covers(one, other) && !covers(other, one), "{one}");
    }
}
