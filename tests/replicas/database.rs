//! A PostgreSQL server of a test's own, from Debian's package.

use std::net::TcpListener;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::Command;

use tempfile::TempDir;

const NOBODY: u32 = 65534;

pub struct Database {
    pub port: u16,
    folder: TempDir,
}

impl Database {
    /// Anyone on loopback may connect as `crawlsight`.
    pub fn start() -> Self {
        let folder = tempfile::tempdir().unwrap();
        std::fs::set_permissions(folder.path(), PermissionsExt::from_mode(0o777)).unwrap();
        let database = Self { port: free_port(), folder };
        database.run(
            "initdb",
            &["--no-sync", "--auth=trust", "--username=crawlsight", "--encoding=UTF8", "data"],
        );
        let port = database.port;
        database.configure(&format!("port = {port}\nlisten_addresses = '127.0.0.1'\nunix_socket_directories = ''\nfsync = off"));
        database.resume();
        database
    }

    pub fn url(&self) -> String {
        format!("postgres://crawlsight@127.0.0.1:{}/postgres", self.port)
    }

    pub fn stop(&self) {
        self.run("pg_ctl", &["--pgdata=data", "--mode=fast", "stop"]);
    }

    pub fn resume(&self) {
        self.run("pg_ctl", &["--pgdata=data", "--log=log", "start"]);
    }

    pub fn sql(&self, sql: &str) -> String {
        self.run(
            "psql",
            &["--no-psqlrc", "--tuples-only", "--no-align", "--command", sql, &self.url()],
        )
        .trim()
        .to_owned()
    }

    /// Every row of every table, as text.
    pub fn dump(&self) -> String {
        self.run("pg_dump", &["--data-only", &self.url()])
    }

    /// It takes a restart.
    pub fn configure(&self, lines: &str) {
        let before =
            std::fs::read_to_string(self.folder.path().join("data/postgresql.conf")).unwrap();
        self.write("postgresql.conf", &format!("{before}\n{lines}\n"));
    }

    pub fn write(&self, name: &str, text: &str) {
        let path = self.folder.path().join("data").join(name);
        std::fs::write(&path, text).unwrap();
        std::fs::set_permissions(&path, PermissionsExt::from_mode(0o600)).unwrap();
        std::os::unix::fs::chown(path, user(), user()).unwrap();
    }

    fn command(&self, program: &str) -> Command {
        let versions = std::fs::read_dir("/usr/lib/postgresql").into_iter().flatten().flatten();
        let found =
            versions.map(|it| it.path().join("bin")).filter(|it| it.join("initdb").exists()).max();
        let mut command = Command::new(found.map_or(PathBuf::from(program), |it| it.join(program)));
        if let Some(user) = user() {
            command.uid(user).gid(user);
        }
        command.current_dir(self.folder.path()).env("LC_ALL", "C");
        command
    }

    fn run(&self, program: &str, arguments: &[&str]) -> String {
        let output =
            self.command(program).args(arguments).output().expect("PostgreSQL is installed");
        assert!(output.status.success(), "{program}: {}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
    }
}

impl Drop for Database {
    fn drop(&mut self) {
        self.command("pg_ctl").args(["--pgdata=data", "--mode=immediate", "stop"]).output().ok();
    }
}

/// PostgreSQL does not run as root.
fn user() -> Option<u32> {
    rustix::process::geteuid().is_root().then_some(NOBODY)
}

pub fn free_port() -> u16 {
    TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port()
}
