//! The GitHub Action's steps, with a stand-in for the runner's files and for GitHub's API.

use std::path::Path;
use std::{env, fs, thread};

use serde_json::{Value, json};
use tiny_http::{Request, Response};

use crate::projects::node;
use crate::script::{files, swap};
use crate::world::{BAD_INPUT, DONE, Ran, WAITING, World};

const IN_QUEUE: (&str, &str) = ("GITHUB_EVENT_NAME", "merge_group");

/// Runs a step for a pull request from the first commit to HEAD.
fn step(world: &World, name: &str, labels: &[&str], variables: &[(&str, &str)]) -> Ran {
    let pull = json!({
        "number": 7, "user": {"login": "author"},
        "labels": labels.iter().map(|name| json!({"name": name})).collect::<Vec<_>>(),
        "base": {"sha": world.base}, "head": {"sha": world.git("rev-parse HEAD")},
    });
    let group = json!({
        "base_sha": pull["base"]["sha"], "head_sha": pull["head"]["sha"],
        "head_ref": format!("refs/heads/gh-readonly-queue/release/pr-2-x/pr-7-{}", world.base),
    });
    let event = match variables.contains(&IN_QUEUE) {
        true => json!({"merge_group": group}).to_string(),
        false => json!({"pull_request": pull}).to_string(),
    };
    world.write(&files([("../event", &event), ("../output", ""), ("../summary", "")]));
    let mut node = world.command("node");
    node.arg(format!("{}/action/{name}.mjs", env!("CARGO_MANIFEST_DIR")))
        .env("GITHUB_EVENT_NAME", "pull_request")
        .env("GITHUB_REPOSITORY", "owner/name")
        .env("GITHUB_EVENT_PATH", world.outside.join("event"))
        .env("GITHUB_OUTPUT", world.outside.join("output"))
        .env("GITHUB_STEP_SUMMARY", world.outside.join("summary"))
        .env("RUNNER_TEMP", world.outside.join("tmp"))
        .env("BINARY", env!("CARGO_BIN_EXE_provegreen"))
        .envs(variables.iter().copied());
    let project = world.repo.join("app");
    node.current_dir(if project.exists() { &project } else { &world.repo });
    Ran::from(node.output().unwrap())
}

fn output(world: &World, name: &str) -> String {
    let outputs = world.read("../output");
    let value = outputs.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix('='));
    value.unwrap_or_default().to_owned()
}

/// Serves what `answer` gives for a request, and 404 where that is nothing.
fn serve(answer: impl Fn(&Request) -> Option<Vec<u8>> + Send + 'static) -> String {
    let server = tiny_http::Server::http("127.0.0.1:0").unwrap();
    let address = format!("http://{}", server.server_addr());
    thread::spawn(move || {
        for request in server.incoming_requests() {
            let body = answer(&request);
            let status = if body.is_some() { 200 } else { 404 };
            let response = Response::from_data(body.unwrap_or_default());
            request.respond(response.with_status_code(status)).unwrap();
        }
    });
    address
}

/// Serves the pull request, and its events by the hundred, to the holder of the token.
fn github(pull: Value, events: Vec<Value>) -> String {
    serve(move |request| {
        request.headers().iter().find(|it| it.value == "Bearer made-up")?;
        let body = match request.url().strip_prefix("/repos/owner/name/")? {
            "pulls/7" => pull.clone(),
            path => {
                let page = path.strip_prefix("issues/7/events?per_page=100&page=")?;
                json!(events.chunks(100).nth(page.parse::<usize>().ok()? - 1))
            }
        };
        Some(body.to_string().into())
    })
}

#[test]
fn only_a_label_that_another_person_added_and_left_is_an_approval() {
    let event = |event: &str, label: &str, login: &str, kind: &str| json!({"event": event, "label": {"name": label}, "actor": {"login": login, "type": kind}});
    let labels = ["provegreen:aa", "provegreen:bb", "provegreen:cc", "provegreen:dd", "bug"];
    let mut events = vec![
        event("labeled", labels[1], "author", "User"),
        event("labeled", labels[2], "helper[bot]", "Bot"),
        event("labeled", labels[3], "reviewer", "User"),
        event("labeled", labels[4], "reviewer", "User"),
    ];
    events.resize(100, json!({"event": "subscribed", "actor": null}));
    events.push(event("unlabeled", labels[3], "reviewer", "User"));
    events.push(event("labeled", labels[0], "reviewer", "User"));
    let queued = json!({"user": {"login": "reviewer"}, "labels": [{"name": labels[1]}]});
    let (world, address) = (World::new(&files([])), github(queued, events));
    let approvals = |more: (&str, &str)| {
        step(
            &world,
            "approvals",
            &labels,
            &[("GITHUB_API_URL", &address), ("TOKEN", "made-up"), more],
        )
    };

    approvals(("SELF_APPROVAL", "false")).ends(DONE).says("provegreen:bb does not count");
    assert_eq!(output(&world, "fingerprints"), "aa");
    approvals(("SELF_APPROVAL", "true")).ends(DONE);
    assert_eq!(output(&world, "fingerprints"), "aa bb");
    approvals(IN_QUEUE).ends(DONE);
    assert_eq!(output(&world, "fingerprints"), "bb");
    approvals(("TOKEN", "")).ends(BAD_INPUT).says("pull-requests: read");
    approvals(("GITHUB_EVENT_NAME", "pull_request_target")).ends(BAD_INPUT).says("events only");
}

#[test]
fn an_approval_outlasts_a_push_to_the_code_and_not_one_to_the_tests() {
    let project = node::project().with("provegreen.toml", "test.coverage = false");
    let start = project.start.into_iter().map(|(path, text)| (format!("app/{path}"), text));
    let world = World::new(&start.collect());
    let push = |path: &str, old: &str, new: &str| {
        let path = format!("app/{path}");
        world.commit(&files([(&path, &swap(&world.read(&path), old, new))]));
    };
    let verify = |approved: &str| step(&world, "verify", &[], &[("APPROVED", approved)]);
    push(node::OLD_SOURCE, ".length", ".length + 1");
    push(node::OLD_TESTS, ", 2)", ", 3)");
    verify("")
        .ends(WAITING)
        .says("::error title=old-test-changed,file=app/test/words.test.js,line=5::");
    let label = output(&world, "label");
    assert!(label.len() <= 50 && world.read("../summary").contains(&format!("label `{label}`")));
    assert!(fs::read_to_string(output(&world, "report")).unwrap().contains("Waiting: verify"));

    let fingerprint = label.strip_prefix("provegreen:").unwrap();
    push(node::OLD_SOURCE, ".length + 1", ".length + 1 // one more");
    step(&world, "verify", &[], &[("APPROVED", fingerprint), IN_QUEUE]).ends(DONE);
    assert!(world.read("../summary").contains("passed") && output(&world, "status") == "done");

    push(node::OLD_TESTS, "equal(count", "notEqual(-count");
    verify(fingerprint).ends(WAITING).says("changed since they were approved");
    assert_ne!(output(&world, "label"), label);
    step(&world, "verify", &[], &[("BINARY", "./missing")]).ends(BAD_INPUT).says("no verdict");
}

#[test]
fn findings_that_github_would_drop_share_the_last_annotation() {
    let finding = |number| json!({"code": "c", "message": format!("m{number}"), "hint": ""});
    let (findings, notes): (Vec<_>, Vec<_>) = (0..10).map(|it| (finding(it), finding(it))).unzip();
    let verdict =
        json!({"status": "waiting", "fingerprint": "aa", "findings": findings, "notes": notes});
    let script = format!("#!/bin/sh\n: >\"${{4#*=}}\"; echo '{verdict}'; exit 3");
    let world = World::new(&files([("program", &script)]));
    world.sh("chmod +x program");
    let ran = step(&world, "verify", &[], &[("BINARY", "./program")]);
    let ran = ran.ends(WAITING).says("::error title=2 more::c: m8%0Ac: m9\n");
    assert_eq!(["::error ", "::notice title=c"].map(|it| ran.text.matches(it).count()), [10, 10]);
}

#[test]
fn the_program_is_taken_from_the_release_if_its_checksum_fits() {
    let world = World::new(&files([("provegreen", "#!/bin/sh\necho released")]));
    let (top, tag) = (env!("CARGO_MANIFEST_DIR"), concat!("v", env!("CARGO_PKG_VERSION")));
    let system = if env::consts::OS == "macos" { "apple-darwin" } else { "unknown-linux-gnu" };
    let name = format!("provegreen-{tag}-{}-{system}", env::consts::ARCH);
    world.sh(&format!(
        "chmod +x provegreen; '{top}/scripts/archive' ./provegreen {name}
         sha256sum {name}.tar.gz >SHA256SUMS"
    ));
    let (folder, release) = (world.repo.clone(), format!("/a/tool/releases/download/{tag}/"));
    let address = serve(move |it| fs::read(folder.join(it.url().strip_prefix(&release)?)).ok());
    let download = |repository| {
        step(
            &world,
            "download",
            &[],
            &[("GITHUB_SERVER_URL", &address), ("REPOSITORY", repository)],
        )
    };

    download("a/tool").ends(DONE);
    assert_eq!(world.sh(&output(&world, "binary")), "released");
    download("a/fork").ends(BAD_INPUT).says("answered 404").says("give its path as `binary`");
    world.sh(&format!("echo >>{name}.tar.gz"));
    download("a/tool").ends(BAD_INPUT).says("does not match");
}

/// The first block of this language under a heading of the manual's page.
fn example(heading: &str, language: &str) -> &'static str {
    let (_, section) = include_str!("../../docs/ci.md").split_once(heading).unwrap();
    let (_, block) = section.split_once(&format!("```{language}\n")).unwrap();
    block.split_once("```").unwrap().0
}

#[test]
fn the_manuals_hook_and_gitlab_job_stop_a_dropped_test() {
    let project = node::project();
    let mut world =
        World::new(&project.start.into_iter().chain(project.red).chain(project.green).collect());
    let folder = Path::new(env!("CARGO_BIN_EXE_provegreen")).parent().unwrap().display();
    world.variables.push(("PATH".into(), format!("{folder}:{}", world.sh("echo $PATH"))));
    world.sh(
        "git init -q --bare ../remote; git remote add origin ../remote; git push -q origin main",
    );
    world.write(&files([(".git/hooks/pre-push", example("## Before a push", "sh"))]));
    world
        .sh("chmod +x .git/hooks/pre-push; git push -q origin main:same; git push -q origin :same");
    world.sh(&format!("git switch -qc topic; git rm -q {}; git commit -qm drop", node::OLD_TESTS));
    let refusal = world.sh("! git push origin topic 2>&1");
    let fingerprint =
        refusal.split_once("--approved ").expect(&refusal).1.split(' ').next().unwrap();

    let job = example("## GitLab CI", "yaml").lines().filter_map(|it| it.strip_prefix("    - "));
    let job: Vec<_> = job.filter(|line| line.contains("approved")).collect();
    world.sh(&format!(
        "CI_MERGE_REQUEST_LABELS=bug,provegreen:{fingerprint} CI_MERGE_REQUEST_DIFF_BASE_SHA=main \
         CI_COMMIT_SHA=topic\n{}",
        job.join("\n")
    ));
    assert!(world.read("provegreen.md").contains("the changes were approved"));
}
