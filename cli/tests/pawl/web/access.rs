use serde_json::json;

use super::*;

const ROLES: [&str; 4] = ["viewer", "reviewer", "admin", "ingest"];

/// Who may use a route, written apart from the route table so that a slip there shows here.
fn entitled(method: &str, path: &str) -> Option<&'static [&'static str]> {
    let under = |prefixes: &[&str]| {
        prefixes.iter().any(|prefix| path.trim_start_matches("/api/v1").starts_with(prefix))
    };
    Some(match method {
        _ if ["/sign-in", "/welcome", "/assets/{*id}"].contains(&path) => return None,
        _ if under(&["/v1/"]) => &ROLES[3..],
        _ if under(&["/accounts", "/audit"]) => &ROLES[2..3],
        _ if under(&["/tokens", "/session"]) => &ROLES[..3],
        "GET" if !path.ends_with("/edit") => &ROLES[..3],
        _ => &ROLES[1..3],
    })
}

#[test]
fn every_route_admits_only_its_roles() {
    let pawl = Pawl::new();
    pawl.ingest(&[resolved_case("case-0", "book_pickup")]);
    pawl.run(&["tasks", "draft"]).ok();
    let site = Site { server: pawl.serve(&["--roles", "web,ingest"]), pawl };
    let tokens = ROLES.map(|role| {
        if role == "ingest" { site.with_token(&["--role", role]) } else { site.person(role, role) }
    });
    let task_id = tokens[0].get("/cases/case-0")["task_id"].as_str().unwrap().to_owned();

    let own = pawl_web::routes::all().into_iter().map(|route| (route.method.to_string(), route.path));
    let routes: Vec<_> =
        own.chain(pawl_web::INGEST_PATHS.iter().map(|path| ("POST".into(), *path))).collect();
    assert!(routes.len() > 60);
    for (method, pattern) in routes {
        let Some(entitled) = entitled(&method, pattern) else { continue };
        let is_real = pattern.contains("/tasks/") || pattern.contains("/cases/") || !pattern.contains("{id}");
        let path = pattern.replace("{id}", if pattern.contains("/tasks/") { &task_id } else { "case-0" });
        let body = if method == "GET" { "" } else { "{}" };

        for stranger in [site.stranger(), site.stranger().with("authorization", "Bearer pawl_0")] {
            let answer = stranger.request(&method, &path, body);
            if path.contains("/v1/") {
                assert_eq!(answer.status, 401, "{method} {path}");
            } else {
                assert!(answer.header("location").starts_with("/sign-in?next="), "{path}");
            }
        }
        for (role, token) in ROLES.iter().zip(&tokens) {
            let answer = token.request(&method, &path, body);
            let expected: &[u16] = match method.as_str() {
                _ if !entitled.contains(role) => &[403],
                "GET" if is_real => &[200],
                _ => &[200, 400, 404, 415, 422],
            };
            assert!(
                expected.contains(&answer.status),
                "{role}: {method} {path} gave {}: {}",
                answer.status,
                answer.body
            );
            assert!(
                answer
                    .header("content-security-policy")
                    .starts_with("default-src 'none'; script-src 'self';")
            );
            assert_eq!(answer.header("cache-control"), "no-store");
        }
    }
}

#[test]
fn the_first_start_link_works_once_and_no_secret_is_stored() {
    let site = Site::new("", &[]);
    let log = site.server.log();
    let code = log.split_once("/welcome?code=").unwrap().1.lines().next().unwrap();
    let welcome = |name, password| {
        site.stranger().form("/welcome", &[("code", code), ("name", name), ("password", password)])
    };
    assert_eq!(welcome("owner", "short").status, 400);
    let welcomed = welcome("Owner", PASSWORD);
    assert!(welcomed.header("set-cookie").contains("HttpOnly; SameSite=Lax"));
    assert_eq!(welcome("another", PASSWORD).status, 410);

    let owner = site.stranger().with("cookie", welcomed.cookie());
    assert_eq!(owner.get("/session"), json!({"name": "owner", "role": "admin"}));
    let owner = owner.with("x-csrf-token", owner.page("/").csrf_token());
    let token = owner.api("POST /tokens", json!({"name": "collector", "role": "ingest"})).json();
    let stored = site.pawl.on_disk();
    assert!(stored.contains("$argon2id$"));
    for secret in
        [code, PASSWORD, welcomed.cookie().split_once('=').unwrap().1, token["token"].as_str().unwrap()]
    {
        assert!(!stored.contains(secret));
    }
    owner.api("DELETE /session", json!({})).json();
    assert_eq!(owner.page("/api/v1/session").status, 401);
    assert!(!site.pawl.serve(&["--roles", "web"]).log().contains("/welcome"));
}

#[test]
fn a_cookie_alone_changes_nothing() {
    let site = Site::new("", &[noted_case("case-1", "fridge")]);
    let (reviewer, other) = (site.session("reviewer", "reviewer"), site.session("other", "reviewer"));
    let meant = reviewer.with("x-csrf-token", reviewer.page("/").csrf_token());
    let dismiss = |client: &Client| {
        client.api("POST /case-decisions", json!({"case_ids": ["case-1"], "judgement": "dismissed"}))
    };
    for unmeant in [
        reviewer.clone(),
        reviewer.with("x-csrf-token", other.page("/").csrf_token()),
        meant.with("sec-fetch-site", "same-site"),
        meant.with("origin", "http://elsewhere.test"),
    ] {
        assert_eq!(dismiss(&unmeant).status, 403);
    }
    assert_eq!(reviewer.get("/cases/case-1")["judgement"], "unreviewed");
    dismiss(&meant.with("origin", &site.server.url)).json();

    let from_elsewhere = site.stranger().with("sec-fetch-site", "cross-site");
    assert_eq!(from_elsewhere.form("/sign-in", &[("name", "other"), ("password", PASSWORD)]).status, 403);
}

#[test]
fn wrong_passwords_are_limited_for_each_address() {
    let site = Site::new("[web]\ntrusted_proxies = ['127.0.0.1']", &[]);
    site.session("reviewer", "reviewer");
    let attempt = |route, name, password| {
        site.stranger()
            .with("x-forwarded-for", route)
            .form("/sign-in", &[("name", name), ("password", password), ("next", "/queue")])
    };
    for _ in 0..7 {
        assert_eq!(attempt("192.0.2.1", "reviewer", PASSWORD).header("location"), "/queue");
    }
    for name in ["reviewer", "nobody"] {
        for _ in 0..5 {
            assert_eq!(attempt("192.0.2.1", name, "wrong").status, 401);
        }
        // What a client puts before the proxy's own entry is not believed.
        assert_eq!(attempt("192.0.2.9, 192.0.2.1", name, PASSWORD).status, 429);
    }
    assert_eq!(attempt("192.0.2.2", "reviewer", PASSWORD).status, 303);
    let failures = site.pawl.run(&["audit", "--action", "failed_sign_in"]).ok();
    assert!(failures.lines().count() == 10 && !failures.contains("nobody"));
}

#[test]
fn a_users_header_is_believed_only_from_the_trusted_proxy() {
    let configured = |proxy| format!("[web]\nuser_header = 'X-Forwarded-Email'\ntrusted_proxies = [{proxy}]");
    let named = |site: &Site| site.stranger().with("x-forwarded-email", "Someone@example.com");
    assert_eq!(named(&Site::new(&configured("'192.0.2.0/24'"), &[])).page("/api/v1/session").status, 401);

    let site = Site::new(&configured("'127.0.0.1'"), &[]);
    let someone = named(&site);
    assert_eq!(someone.get("/session"), json!({"name": "someone@example.com", "role": "viewer"}));
    assert_eq!(someone.api("DELETE /session", json!({})).status, 403);
    assert_eq!(someone.with("host", "elsewhere.test").page("/").status, 403);
    assert_eq!(someone.with("x-forwarded-email", "another@example.com").page("/").status, 403);
    site.pawl.run(&["users", "disable", "someone@example.com"]).ok();
    assert_eq!(someone.page("/").status, 403);

    site.pawl.configure(&configured(""));
    let refused = site.pawl.run(&["serve", "--roles", "web", "--listen", "127.0.0.1:0"]);
    assert!(refused.code == 2 && refused.stderr.contains("web.trusted_proxies"), "{}", refused.stderr);
}

#[test]
fn a_token_never_does_more_than_its_owner_may() {
    let site = Site::new("", &[]);
    let (admin, token) = (site.person("admin", "admin"), site.person("reviewer", "reviewer"));
    let viewer = site.session("viewer", "viewer");
    let viewer = viewer.with("x-csrf-token", viewer.page("/").csrf_token());
    let ask = |client: &Client, role, owner: Option<&str>| {
        client.api("POST /tokens", json!({"name": "t", "role": role, "owner": owner})).status
    };
    assert_eq!(ask(&viewer, "viewer", Some("viewer")), 200);
    assert_eq!(ask(&viewer, "reviewer", Some("viewer")), 400);
    assert_eq!(ask(&viewer, "viewer", Some("admin")), 403);
    assert_eq!(ask(&viewer, "ingest", None), 403);
    assert_eq!(ask(&admin, "viewer", Some("admin")), 403);
    assert_eq!(site.pawl.run(&["tokens", "create", "robot", "--role", "reviewer"]).code, 2);
    assert_eq!(viewer.get("/tokens").as_array().unwrap().len(), 1);
    let revoke = format!("DELETE /tokens/{}", token.get("/tokens")[0]["id"].as_str().unwrap());
    assert_eq!(viewer.api(&revoke, json!({})).status, 404);

    admin.api("PATCH /accounts/reviewer", json!({"role": "viewer"})).json();
    assert_eq!(token.api("POST /queue/next", json!({})).status, 403);
    admin.api("PATCH /accounts/reviewer", json!({"disabled": true})).json();
    assert_eq!(token.page("/api/v1/session").status, 401);
    assert_eq!(admin.api("PATCH /accounts/admin", json!({"disabled": true})).status, 409);
}

#[test]
fn a_request_that_makes_no_sense_is_refused_with_its_place_and_without_its_text() {
    let site = site_with_tasks(Pawl::new(), "", 1);
    let reviewer = site.person("reviewer", "reviewer");
    let id = reviewer.get("/cases/case-0")["task_id"].take();
    let edit = format!("PATCH /tasks/{}", id.as_str().unwrap());
    let refused = reviewer.api(&edit, json!({"version": 1, "edits": {"max_steps": "ann.lee@mailbox.test"}}));
    assert!(
        refused.status == 400
            && refused.body.contains("edits.max_steps")
            && !refused.body.contains("ann.lee")
    );
    for query in ["kind=odd", "after=odd", "from=yesterday", "judgment=confirmed"] {
        assert_eq!(reviewer.page(&format!("/api/v1/cases?{query}")).status, 400, "{query}");
    }
    let some_unknown = json!({"case_ids": ["case-0", "case-9"], "judgement": "dismissed"});
    assert_eq!(reviewer.api("POST /case-decisions", some_unknown).status, 404);
    assert_eq!(reviewer.get("/cases/case-0")["judgement"], "confirmed");
}

#[test]
fn the_openapi_document_describes_every_api_route_and_leaves_no_reference_open() {
    let site = Site::new("", &[]);
    let document = site.with_token(&["--role", "viewer"]).get("/openapi.json");
    for route in pawl_web::routes::all().iter().filter(|route| route.path.starts_with("/api/")) {
        assert!(document["paths"][route.path][route.method.as_str().to_lowercase()]["summary"].is_string());
    }
    for reference in document.to_string().split(r##""$ref":"#"##).skip(1) {
        assert!(document.pointer(reference.split('"').next().unwrap()).is_some(), "{reference:.80}");
    }
    assert_eq!(document["components"]["schemas"]["Approval"]["required"], json!(["version"]));
    let parameters = document["paths"]["/api/v1/cases"]["get"]["parameters"].as_array().unwrap();
    assert!(parameters.iter().any(|parameter| parameter["name"] == "judgement"));
}
