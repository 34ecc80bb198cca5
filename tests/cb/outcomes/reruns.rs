//! Which runs stand in for which.

use context_bridge::outcome::Checks;

fn identity(command: &str) -> String {
    Checks::of(command, "/shop", "/shop").identity()
}

fn covers(later: &str, earlier: &str) -> bool {
    Checks::of(later, "/shop", "/shop").covers(&Checks::of(earlier, "/shop", "/shop"))
}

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
        ("cd /shop && pytest", "pytest"),
        ("python -m unittest discover -v", "python -m unittest"),
        ("cd /shop/web && jest", "cd web && jest"),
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
        ("PYTHONPATH=. pytest", "pytest"),
        ("cargo test && cargo clippy", "cargo clippy"),
        ("cargo test cart", "cargo build"),
        ("cargo clippy --all-targets -- -D warnings", "cargo check"),
        ("go test ./...", "go build ./..."),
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
        ("cargo test", "cargo clippy"),
        ("cargo test --lib", "cargo build"),
        ("cargo test", "cargo build --release"),
        ("go test ./cart", "go build ./..."),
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

#[test]
fn a_folder_is_the_same_however_it_was_reached() {
    let inside = Checks::of("jest", "/shop/web", "/shop").identity();
    for cwd in ["/shop", "/shop/web"] {
        assert_eq!(
            Checks::of("cd web && jest", cwd, "/shop").identity(),
            inside
        );
    }
    assert_ne!(identity("jest"), inside);
    for cwd in ["/shop", "/shop/web"] {
        let outside = Checks::of("cd .. && jest", cwd, "/shop/web");
        assert_eq!(outside.identity(), identity("jest"));
    }
}
