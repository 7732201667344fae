//! Real servers with a rule that refuses GPTBot, which comes from this machine.

use std::net::TcpListener;
use std::path::Path;
use std::process::{Child, Command};

use super::{TOKEN, address, incident, receiving};
use crate::harness::{GPTBOT, Origin, PERSON, Proxy, Setup, Visitor, client, eventually, reply};

const NGINX: &str = r#"daemon off; master_process off; pid nginx.pid; events {}
http {
    client_body_temp_path t1; proxy_temp_path t2; fastcgi_temp_path t3; uwsgi_temp_path t4; scgi_temp_path t5;
    log_format own FORMAT;
    access_log access.log own;
    server {
        listen 127.0.0.1:PORT;
        if ($http_user_agent ~ GPTBot) { return 403; }
        location / { proxy_pass http://BEHIND; }
    }
}"#;
const NGINX_FORMAT: &str = "'$status|$time_iso8601|$remote_addr|$request|$http_user_agent'";
const HAPROXY: &str = "global
    log stdout format raw local0
    maxconn 50
defaults
    timeout client 30s
    timeout server 30s
    timeout connect 30s
listen web
    bind 127.0.0.1:PORT
";
const HAPROXY_RULE: &str = "    mode http
    log global
    option httplog
    capture request header User-Agent len 512
    http-request deny if { req.fhdr(user-agent) -m sub GPTBot }
    server one BEHIND
";
const CADDY: &str = "{
    admin off
    auto_https off
    persist_config off
}
http://:PORT {
    bind 127.0.0.1
    log {
        output stdout
    }
    @bot header User-Agent *GPTBot*
    abort @bot
    reverse_proxy BEHIND
}";
const TRAEFIK: &str = "http:
  routers:
    bots: {rule: 'HeaderRegexp(`User-Agent`, `GPTBot`)', priority: 9, service: app, middlewares: [deny]}
    all: {rule: 'PathPrefix(`/`)', priority: 1, service: app}
  middlewares:
    deny: {ipAllowList: {sourceRange: [192.0.2.255/32]}}
  services:
    app: {loadBalancer: {servers: [{url: 'http://BEHIND'}]}}
";
const RUN_TRAEFIK: &str = "traefik --global.checknewversion=false --global.sendanonymoususage=false \
    --entrypoints.web.address=127.0.0.1:PORT --providers.file.filename=server.yml \
    --accesslog.fields.headers.names.User-Agent=keep";

struct Server {
    url: String,
    child: Child,
}

impl Server {
    /// In the proxy's folder, with its settings in `server.yml` and its output in `access.log`.
    async fn start(command: &str, settings: &str, behind: &str, proxy: &Proxy) -> Self {
        let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
        let filled = |text: &str| text.replace("PORT", &port.to_string()).replace("BEHIND", behind);
        std::fs::write(proxy.file("server.yml"), filled(settings)).unwrap();
        let (command, folder) = (filled(command), proxy.folder.path());
        let (name, arguments) = command.split_once(' ').unwrap();
        let in_sbin = Path::new("/usr/sbin").join(name);
        let output = |name| {
            std::fs::File::options().create(true).append(true).open(proxy.file(name)).unwrap()
        };
        let child = Command::new(if in_sbin.exists() { in_sbin } else { name.into() })
            .args(arguments.split_whitespace())
            .current_dir(folder)
            .envs([("XDG_DATA_HOME", folder), ("XDG_CONFIG_HOME", folder), ("TZ", "UTC".as_ref())])
            .stdout(output("access.log"))
            .stderr(output("server.err"))
            .spawn()
            .unwrap_or_else(|error| panic!("cannot start {name}: {error}"));
        let mut server = Self { url: format!("http://127.0.0.1:{port}"), child };
        eventually("the server answers", async || {
            let errors = std::fs::read_to_string(proxy.file("server.err")).unwrap();
            assert!(server.child.try_wait().unwrap().is_none(), "{name} ended: {errors}");
            // As a browser, the 404s of a server that is starting would excuse the refusals.
            server.get(Visitor { user_agent: "curl/8", ..PERSON }).await == Some(200)
        })
        .await;
        assert_eq!(server.get(PERSON).await, Some(200));
        server
    }

    async fn get(&self, who: Visitor) -> Option<u16> {
        let request =
            client().get(format!("{}/pricing", self.url)).header("user-agent", who.user_agent);
        Some(request.send().await.ok()?.status().as_u16())
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.child.kill().and_then(|()| self.child.wait()).unwrap();
    }
}

/// `more` is further keys of `[[site.log]]`.
fn following(more: &str) -> Setup {
    let site = format!("[[site.log]]\npath = 'access.log'\nwritten_by = 'edge'\n{more}");
    Setup { top: "listen = 'none'".into(), site, ..Setup::default() }
}

/// Gives the incident's reason. `command` is made once the proxy runs.
async fn refused_by(
    mut setup: Setup,
    command: impl Fn(&Proxy) -> String,
    settings: &str,
) -> String {
    setup
        .files
        .push(("gptbot.json".into(), r#"{"prefixes": [{"ipv4Prefix": "127.0.0.1/32"}]}"#.into()));
    let origin = Origin::healthy().await;
    let proxy = Proxy::start(&origin.url(), setup).await;
    let server =
        Server::start(&command(&proxy), settings, &origin.address.to_string(), &proxy).await;
    for _ in 0..5 {
        assert_eq!(server.get(GPTBOT).await.unwrap_or(403), 403);
    }
    let reason = incident(&proxy).await["reason"].to_string();
    assert_eq!(proxy.metric("log_lines_total", &["result=bad"]).await, 0.0, "{}", proxy.log());
    reason
}

#[tokio::test]
#[ignore = "needs nginx"]
async fn nginx_with_a_format_of_its_own() {
    let setup = following(&format!("line_format = \"log_format own {NGINX_FORMAT};\""));
    let command = |_: &Proxy| "nginx -e server.err -p . -c server.yml".into();
    let reason = refused_by(setup, command, &NGINX.replace("FORMAT", NGINX_FORMAT)).await;
    assert!(reason.contains("status 403"), "{reason}");
}

#[tokio::test]
#[ignore = "needs haproxy"]
async fn haproxy_in_both_its_formats() {
    for option in ["httplog", "httplog clf"] {
        let settings = HAPROXY.to_owned() + &HAPROXY_RULE.replace("httplog", option);
        let reason =
            refused_by(following(""), |_| "haproxy -db -f server.yml".into(), &settings).await;
        assert!(reason.contains("the frontend web"), "{reason}");
    }
}

#[tokio::test]
#[ignore = "needs caddy"]
async fn caddy_with_abort() {
    let command = |_: &Proxy| "caddy run --adapter caddyfile --config server.yml".into();
    let reason = refused_by(following(""), command, CADDY).await;
    assert!(reason.contains("abort"), "{reason}");
}

#[tokio::test]
#[ignore = "needs traefik"]
async fn traefik_in_both_its_formats() {
    for format in ["common", "json"] {
        let command = |_: &Proxy| {
            format!("{RUN_TRAEFIK} --log.filepath=server.err --accesslog.format={format}")
        };
        let reason = refused_by(following(""), command, TRAEFIK).await;
        assert!(reason.contains("the router bots@file"), "{reason}");
    }
}

#[tokio::test]
#[ignore = "needs traefik"]
async fn traefik_by_otlp() {
    let command = |proxy: &Proxy| {
        format!(
            "{RUN_TRAEFIK} --experimental.otlplogs=true --accesslog.otlp.http.headers.Authorization={TOKEN} \
             --accesslog.otlp.http.endpoint=http://{}/ingest/shop",
            address(proxy)
        )
    };
    let reason = refused_by(receiving(""), command, TRAEFIK).await;
    assert!(reason.contains("the router bots@file"), "{reason}");
}

#[tokio::test]
#[ignore = "needs haproxy"]
async fn haproxy_names_the_client_in_both_versions_of_the_proxy_protocol() {
    for version in ["send-proxy", "send-proxy-v2"] {
        let origin = Origin::with(|seen| {
            (seen.is_from("GPTBot") && seen.path == "/pricing").then(|| reply(403, &[], "No"))
        })
        .await;
        let mut setup = Setup::without_watch();
        setup.top += "\nproxy_protocol = true";
        let proxy = Proxy::start(&origin.url(), setup).await;
        let settings = format!(
            "{HAPROXY}    tcp-request connection set-src ipv4({})\n    server one BEHIND {version}\n",
            GPTBOT.address
        );
        let behind = proxy.url.trim_start_matches("http://");
        let server = Server::start("haproxy -db -f server.yml", &settings, behind, &proxy).await;
        assert_eq!(server.get(GPTBOT).await, Some(403));
        assert_eq!(incident(&proxy).await["scope"], "/pricing");
    }
}
