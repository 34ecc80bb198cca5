//! `fetch_and_index`, against a server on loopback.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;

use super::*;

const GUIDE: &str = "<html><head><style>p { color: teal }</style></head><body><nav>Menu</nav>\
    <h1>Guide</h1><p>Caf&eacute; to <b>enjoy</b>.</p><script>track()</script>";

/// Returns a path's status line, further headers and body.
fn page(path: &str) -> (&'static str, &'static str, Vec<u8>) {
    const HTML: &str = "Content-Type: text/html";
    let filler = "<p>Nothing much happens in this paragraph.</p>".repeat(200);
    let ok = |header, body: Vec<u8>| ("200 OK", header, body);
    match path {
        "/guide" => ok(
            HTML,
            format!("{GUIDE}{filler}<h2>Limits</h2><p>The quota is nine.</p>").into(),
        ),
        "/old/guide" => ("301 Moved", "Location: ../guide", Vec::new()),
        "/loop" => ("302 Found", "Location: /loop", Vec::new()),
        "/local" => ("302 Found", "Location: file:///absent", Vec::new()),
        "/api" => ok(
            "Content-Type: application/json",
            br#"{"limits": {"burst": 7}}"#.into(),
        ),
        "/latin" => ok(
            "Content-Type: text/plain; charset=iso-8859-1",
            b"caf\xe9".into(),
        ),
        "/unnamed" => ok(HTML, b"<p>caf\xe9</p>".into()),
        "/embedded" => {
            let (image, token) = (
                "AAAA".repeat(2_000),
                ["gh", "p_", &"Zq7vK2mXw9Lp".repeat(3)].concat(),
            );
            ok(
                HTML,
                format!("<img src='data:image/png;base64,{image}'><p>Push with {token}</p>").into(),
            )
        }
        "/blank" => ok(HTML, "<script>track()</script>".into()),
        "/image" => ok("Content-Type: image/png", b"\x89PNG\0\0".into()),
        "/huge" => ok(HTML, vec![b'x'; 11 << 20]),
        "/nested" => ok(HTML, ("<div><b>".repeat(120) + "bottom").into()),
        "/deep" => ok(HTML, "<div>".repeat(200_000).into()),
        _ => ("404 Not Found", HTML, "Gone".into()),
    }
}

/// Starts the server, and an MCP server that may reach it.
fn start(sandbox: &Sandbox) -> (Mcp, impl Fn(&str) -> Value) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap();
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let lines = BufReader::new(&stream).lines().map_while(Result::ok);
            let head: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
            let (status, header, body) = page(head[0].split(' ').nth(1).unwrap());
            let head = format!("HTTP/1.1 {status}\r\n{header}\r\nConnection: close\r\n\r\n");
            // A client that has had too much hangs up.
            let _ = stream.write_all(&[head.into_bytes(), body].concat());
        }
    });
    sandbox.configure("fetch.allow_private_addresses = true");
    (
        serve(sandbox),
        move |path: &str| json!({"url": format!("http://{address}{path}")}),
    )
}

#[test]
fn a_page_becomes_searchable_markdown_of_which_only_the_start_is_shown() {
    let sandbox = Sandbox::new();
    let (mcp, url) = start(&sandbox);

    let answer = mcp.ok(
        "fetch_and_index",
        with(url("/old/guide"), json!({"source": "manual"})),
    );

    let (summary, preview) = answer.split_once("\n\n---\n\n").unwrap();
    assert_has(
        summary,
        &["sections", "from: manual", "kept out of context"],
    );
    assert!(
        preview.starts_with("# Guide\n\nCafé to **enjoy**.\n"),
        "{preview}"
    );
    assert_eq!(preview.chars().count(), 3_072);
    assert_lacks(preview, &["Menu", "track", "quota"]);
    assert_has(
        &search(&mcp, "quota", "manual"),
        &["Guide > Limits", "The quota is nine."],
    );

    mcp.ok("fetch_and_index", url("/api"));
    assert_has(&search(&mcp, "burst", "/api"), &["burst"]);
    assert_has(&mcp.ok("fetch_and_index", url("/latin")), &["café"]);
    assert_has(&mcp.ok("fetch_and_index", url("/nested")), &["bottom"]);
}

#[test]
fn what_cannot_be_indexed_is_an_error_that_says_why() {
    let sandbox = Sandbox::new();
    let (mcp, url) = start(&sandbox);
    for (path, why) in [
        ("/absent", "HTTP 404"),
        ("/loop", "redirects more than 10 times"),
        ("/local", "http or https"),
        ("/blank", "is empty"),
        ("/image", "is not text"),
        ("/huge", "limit of 10 MiB"),
        ("/deep", "nests its elements"),
    ] {
        assert_has(&mcp.error("fetch_and_index", url(path)), &[why]);
    }

    let rule = "WebFetch(domain:127.0.0.1)";
    sandbox.write(
        ".claude/settings.json",
        json!({"permissions": {"deny": [rule]}}).to_string(),
    );
    assert_has(&mcp.error("fetch_and_index", url("/guide")), &[rule]);
}

#[test]
fn loopback_is_refused_without_a_connection_and_a_checkout_cannot_allow_it() {
    let sandbox = Sandbox::new();
    sandbox.write(
        context_bridge::config::PROJECT_FILE,
        "fetch.allow_private_addresses = true",
    );
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = listener.local_addr().unwrap().port();
    let mcp = serve(&sandbox);

    for host in ["127.0.0.1", "localhost", "2130706433", "[::ffff:127.0.0.1]"] {
        let refusal = mcp.error(
            "fetch_and_index",
            json!({"url": format!("http://{host}:{port}/")}),
        );
        assert_has(
            &refusal,
            &["is a private address", "fetch.allow_private_addresses"],
        );
    }
    listener.set_nonblocking(true).unwrap();
    assert_eq!(
        listener.accept().unwrap_err().kind(),
        std::io::ErrorKind::WouldBlock
    );
}

#[test]
fn a_page_shows_neither_image_data_nor_a_token_and_names_lost_characters() {
    let sandbox = Sandbox::new();
    let (mcp, url) = start(&sandbox);

    let answer = mcp.ok("fetch_and_index", url("/embedded"));

    assert_has(&answer, &["Push with [REDACTED:github-token]"]);
    assert_lacks(&answer, &["AAAA", "are lost"]);
    assert_has(
        &mcp.ok("fetch_and_index", url("/unnamed")),
        &["Some characters are lost"],
    );
}
