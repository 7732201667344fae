//! The files under `deploy/`. Only addresses and paths are rewritten in them.

use std::net::TcpListener;
use std::path::{Path, PathBuf};
use std::process::{Child, Command};

use crawlsight_config::Registry;
use tempfile::TempDir;

use super::by_signal;
use super::load::Load;
use crate::harness::{GPTBOT, Origin, PERSON, Proxy, client, eventually, run};

fn shipped(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../deploy").join(name)
}

struct Nginx {
    url: String,
    child: Child,
    _folder: TempDir,
}

impl Nginx {
    async fn start(recipe: &str, proxy: &Proxy, origin: &Origin) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let address = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
        for file in shipped("nginx").read_dir().unwrap().flatten() {
            let text = std::fs::read_to_string(file.path())
                .unwrap()
                .replace("/etc/nginx/crawlsight/", "")
                .replace("127.0.0.1:3000;", &format!("{};", origin.address))
                .replace("127.0.0.1:3000 ", &format!("{} ", origin.address))
                .replace("127.0.0.1:8080", proxy.url.trim_start_matches("http://"))
                .replace("listen 80;", &format!("listen {address};"));
            std::fs::write(folder.path().join(file.file_name()), text).unwrap();
        }
        let settings = proxy.file("settings.toml");
        let map = run(&["config", "nginx-map", "--config", settings.to_str().unwrap()]).await;
        std::fs::write(folder.path().join("agents.map"), map.stdout).unwrap();
        let temporary = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"]
            .map(|kind| format!("{kind}_temp_path {kind};"))
            .concat();
        let main = format!(
            "daemon off; master_process off; pid pid; error_log log; events {{}}
             http {{ access_log off; {temporary} include {recipe}; }}"
        );
        std::fs::write(folder.path().join("nginx.conf"), main).unwrap();
        let program = Some("/usr/sbin/nginx").filter(|path| Path::new(path).exists());
        let mut command = Command::new(program.unwrap_or("nginx"));
        command.args(["-e", "log", "-c", "nginx.conf", "-p"]).arg(folder.path());
        let child = command.spawn().expect("nginx is in Debian's nginx package");
        let mut nginx = Self { url: format!("http://{address}"), child, _folder: folder };
        eventually("nginx listens", async || {
            assert!(nginx.child.try_wait().unwrap().is_none(), "nginx refused {recipe}");
            std::net::TcpStream::connect(address).is_ok()
        })
        .await;
        nginx
    }

    async fn get(&self, path: &str, headers: &[(&str, &str)]) -> u16 {
        let request = client().get(format!("{}{path}", self.url));
        let request = headers.iter().fold(request, |it, (name, value)| it.header(*name, *value));
        request.send().await.unwrap().status().as_u16()
    }
}

impl Drop for Nginx {
    fn drop(&mut self) {
        self.child.kill().and_then(|()| self.child.wait()).unwrap();
    }
}

#[tokio::test]
#[ignore = "needs nginx"]
async fn nginx_sends_only_agents_through_crawlsight() {
    let origin = Origin::healthy().await;
    let mut setup = by_signal();
    setup.rest = "[[agent]]\ntoken = \"Lamp.Bot\"\npurpose = \"search\"".into();
    let proxy = Proxy::start(&origin.url(), setup).await;
    let nginx = Nginx::start("agents-only.conf", &proxy, &origin).await;
    for user_agent in [PERSON.user_agent, "LampxBot/1.0", "NotGPTBot", ""] {
        assert_eq!(nginx.get("/", &[("user-agent", user_agent), ("accept", "*/*")]).await, 200);
    }
    assert_eq!(proxy.metric("requests_total", &[]).await, 0.0);

    let registry = Registry::built_in();
    let written = registry.agents().iter().filter_map(|agent| agent.user_agent.clone());
    let named = registry.names().chain(["lamp.bot"]).map(|name| format!("{name}/1.0"));
    let mut headers: Vec<_> = written.chain(named).map(|value| ("user-agent", value)).collect();
    headers.push(("accept", "text/markdown, */*;q=0.8".into()));
    headers.push(("signature-input", "sig=(\"@authority\");tag=\"web-bot-auth\"".into()));
    for (name, value) in &headers {
        assert_eq!(nginx.get("/missing", &[(name, value)]).await, 404);
    }
    assert_eq!(proxy.metric("requests_total", &[]).await, headers.len() as f64);
    proxy.audited(headers.len() as u32).await;
}

#[tokio::test]
#[ignore = "needs nginx"]
async fn nginx_passes_no_forged_address_and_falls_back_when_crawlsight_is_down() {
    for (recipe, people) in [("all-traffic.conf", 1.0), ("agents-only.conf", 0.0)] {
        let origin = Origin::healthy().await;
        let mut proxy = Proxy::start(&origin.url(), by_signal()).await;
        let nginx = Nginx::start(recipe, &proxy, &origin).await;
        nginx.get("/", &[("user-agent", PERSON.user_agent), ("host", "shop.example:8443")]).await;
        assert_eq!(origin.count(|seen| seen.header("host") == "shop.example:8443"), 1);
        assert_eq!(proxy.metric("requests_total", &[]).await, people);

        let load = Load::on(&nginx.url);
        proxy.audited(20).await;
        // The load's agent names a crawler's address in X-Forwarded-For.
        assert_eq!(proxy.metric("agent_requests_total", &["identity=verified"]).await, 0.0);
        // A reply that has begun cannot be asked for again, so the end comes between replies.
        load.end().await;
        proxy.kill();
        Load::on(&nginx.url).end().await;
        let post = client().post(&nginx.url).header("user-agent", GPTBOT.user_agent).body("a=1");
        assert_eq!(post.send().await.unwrap().status(), 200);
    }
}

#[tokio::test]
async fn the_manifests_settings_name_a_pod_and_its_ports() {
    let settings = shipped("kubernetes/crawlsight.toml");
    let checked =
        run(&["config", "check", settings.to_str().unwrap(), "--replica", "crawlsight-0"]).await;
    assert!(checked.stdout.contains("the one that grades"), "{}", checked.stderr);
    let [settings, manifest] = [settings, shipped("kubernetes/statefulset.yaml")]
        .map(|path| std::fs::read_to_string(path).unwrap());
    for port in [8080, 9464] {
        assert!(settings.contains(&format!("\"0.0.0.0:{port}\"")));
        assert!(manifest.contains(&format!("containerPort: {port} ")));
    }
}

#[tokio::test]
async fn the_settings_for_postgresql_name_its_service() {
    let settings = shipped("kubernetes-postgresql/crawlsight.toml");
    let checked = run(&["config", "check", settings.to_str().unwrap()]).await;
    assert_eq!(checked.status, 0, "{}", checked.stderr);
    let [settings, manifest] = [settings, shipped("kubernetes-postgresql/postgresql.yaml")]
        .map(|path| std::fs::read_to_string(path).unwrap());
    let service = settings.split_once('@').unwrap().1.split(':').next().unwrap();
    assert!(manifest.contains(&format!("kind: Service\nmetadata:\n  name: {service}\n")));
}

#[tokio::test]
#[ignore = "needs dpkg-dev"]
async fn the_debian_package_has_a_program_that_accepts_its_settings() {
    let folder = tempfile::tempdir().unwrap();
    let output = |command: &mut Command| {
        let ran = command.current_dir(&folder).output().unwrap();
        assert!(ran.status.success(), "{}", String::from_utf8_lossy(&ran.stderr));
        String::from_utf8(ran.stdout).unwrap()
    };
    let mut build = Command::new(shipped("debian/build.sh"));
    let package = output(build.arg(".").env("CRAWLSIGHT_BINARY", env!("CARGO_BIN_EXE_crawlsight")));
    output(Command::new("dpkg-deb").args(["--raw-extract", package.trim(), "."]));
    let mut check = Command::new(folder.path().join("usr/bin/crawlsight"));
    let checked = output(check.args(["config", "check", "etc/crawlsight/crawlsight.toml"]));
    assert!(checked.contains("is valid"));
    for (file, words) in [
        ("DEBIAN/control", "Depends: libc6"),
        ("DEBIAN/conffiles", "/etc/crawlsight/crawlsight.toml"),
        ("etc/crawlsight/crawlsight.toml", "\ndata_dir = \"/var/lib/crawlsight\""),
        ("lib/systemd/system/crawlsight.service", "Type=notify"),
        ("usr/share/crawlsight/dashboards/grafana/agents.json", "crawlsight_"),
        ("usr/share/crawlsight/dashboards/rules/replicas.yml", "CrawlsightNoGrader"),
    ] {
        assert!(
            std::fs::read_to_string(folder.path().join(file)).unwrap().contains(words),
            "{file}"
        );
    }
}
