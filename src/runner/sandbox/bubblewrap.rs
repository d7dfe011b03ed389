//! The command line of `bwrap`, and the trial that `work` makes of it before any claim.

use std::{
    env,
    ffi::OsString,
    fs, io,
    os::fd::AsRawFd,
    path::{Path, PathBuf},
    process::Stdio,
    time::Duration,
};

use tokio::{io::AsyncWriteExt, process::Command, time::timeout};

use super::{
    hidden::{self, Hidden},
    inside,
    mounts::{Mount, MountPlan},
    reapers,
};
use crate::{
    base::{Error, Result, text::one_line},
    runner::{
        gateway::Listen,
        programs::{self, Installation},
        reaper::{self, Exit},
        run_folder::{self, Layout, RunFolder},
    },
};

const USUAL_PATH: [&str; 3] = ["/usr/local/bin", "/usr/bin", "/bin"];
const TRIAL_TIME: Duration = Duration::from_secs(60);
const APPARMOR_SWITCH: &str = "/proc/sys/kernel/apparmor_restrict_unprivileged_userns";

pub struct Settings<'a> {
    /// What the operator asked to have shown.
    pub mounts: &'a [PathBuf],
    pub secret_files: &'a [PathBuf],
    pub installation: Installation,
}

/// What the sandboxes of all runs have in common.
pub struct Sandbox {
    bwrap: PathBuf,
    switchboard: PathBuf,
    mounts: Vec<Mount>,
    hidden: Vec<Hidden>,
    search_path: OsString,
}

impl Sandbox {
    pub fn new(settings: Settings) -> Result<Self> {
        let bwrap = find_bubblewrap()?;
        let mut mounts = Mount::of_system();
        for path in settings.mounts.iter().chain(&settings.installation.paths) {
            mounts.push(Mount::of(path)?);
        }
        let hidden = hidden::find(settings.secret_files, settings.mounts)?;
        let plan = MountPlan::new(&mounts, &hidden)?;
        // This process opens its own descriptors so, but it may have inherited others.
        close_fds::set_fds_cloexec_threadsafe(3, &[]);
        Ok(Self {
            bwrap,
            switchboard: env::current_exe().map_err(cannot_make)?,
            search_path: search_path(&plan, settings.installation)?,
            mounts,
            hidden,
        })
    }

    /// The `PATH` of a sandboxed command.
    pub fn search_path(&self) -> &OsString {
        &self.search_path
    }

    /// A run's files, as its command sees them.
    pub fn inner_layout() -> Layout {
        Layout {
            root: inside::ROOT.into(),
        }
    }

    /// A run's files, as `work` sees them. They are one level down, so that the command cannot open
    /// the run's folder to the machine's other users.
    pub fn outer_layout(folder: &RunFolder) -> Layout {
        Layout {
            root: folder.path().join("sandbox"),
        }
    }

    /// Has `open` start a gateway where this run's sandbox will look for it.
    pub fn with_gateway_socket<T>(
        folder: &RunFolder,
        open: impl FnOnce(Listen) -> io::Result<T>,
    ) -> io::Result<T> {
        let root = Self::outer_layout(folder).root;
        run_folder::make_folder(&root)?;
        // A socket's path may have only 107 bytes, so its folder is named by a descriptor.
        let root = fs::File::open(root)?;
        open(Listen::Socket {
            path: format!(
                "/proc/self/fd/{}/{}",
                root.as_raw_fd(),
                inside::GATEWAY_SOCKET
            )
            .into(),
            inside_port: inside::GATEWAY_PORT,
        })
    }

    /// Makes the sandbox's own files. Returns the arguments with which this binary runs `command` in it.
    pub fn prepare(&self, folder: &RunFolder, command: &[OsString]) -> Result<Vec<OsString>> {
        let mut arguments: Vec<OsString> = vec![
            reapers::OUTER_SUBCOMMAND.into(),
            "--".into(),
            folder.path().into(),
            self.bwrap.clone().into(),
        ];
        arguments.extend(self.bubblewrap_arguments(folder, command)?);
        Ok(arguments)
    }

    fn bubblewrap_arguments(
        &self,
        folder: &RunFolder,
        command: &[OsString],
    ) -> Result<Vec<OsString>> {
        let plan = MountPlan::new(&self.mounts, &self.hidden)?;
        let files = Self::outer_layout(folder);
        make_own_files(&files).map_err(cannot_make)?;

        let mut line = Line::default();
        // `--unshare-all` goes on without a user namespace unless that is asked for by name.
        line.add(["--unshare-all", "--unshare-user", "--hostname", "sandbox"]);
        line.add(["--uid", inside::USER_ID, "--gid", inside::USER_ID]);
        // Under root, bubblewrap keeps its capabilities unless it is told.
        line.add(["--cap-drop", "ALL"]);
        line.add(["--die-with-parent", "--as-pid-1"]);
        // Root may write to `/proc/sys` without any capability, and some of its settings name a
        // program that the kernel runs outside the sandbox.
        line.add(["--proc", "/proc", "--remount-ro", "/proc"]);
        line.add(["--dev", "/dev"]);
        line.bind("--bind", &files.root, inside::ROOT);
        line.bind("--bind", &files.root.join("tmp"), "/tmp");
        line.bind("--ro-bind", &self.switchboard, inside::SWITCHBOARD);
        for name in ["passwd", "group", "hosts"] {
            let own_file = files.root.join("etc").join(name);
            line.bind("--ro-bind", &own_file, &format!("/etc/{name}"));
        }
        line.add(plan.arguments());
        line.add(["--remount-ro", "/", "--chdir"]);
        line.add([Self::inner_layout().work()]);
        line.add(["--", inside::SWITCHBOARD, reapers::INNER_SUBCOMMAND, "--"]);
        line.add(command);
        Ok(line.0)
    }

    /// Makes one sandbox as a run would, and asks `program` for its version there. With no program,
    /// this binary is asked.
    pub async fn try_out(&self, program: Option<&Path>) -> Result<()> {
        let program = program.unwrap_or(Path::new(inside::SWITCHBOARD));
        let folder = RunFolder::create().map_err(cannot_make)?;
        let arguments =
            self.bubblewrap_arguments(&folder, &[program.into(), "--version".into()])?;
        let trial = timeout(TRIAL_TIME, self.run_trial(&arguments)).await;
        let trial = trial.map_err(|_| cannot_make("its trial did not end in a minute"))?;
        let (exit, complaint) = trial.map_err(cannot_make)?;
        match exit {
            Some(Exit::Code(0)) => Ok(()),
            Some(exit) => Err(Error::invalid(format!(
                "{} does not run in the sandbox ({}); if it runs outside, show the files that it \
                 needs with --mount-ro",
                program.display(),
                one_line(&format!("{exit} {complaint}"), 600)
            ))),
            None => Err(cannot_make(format!(
                "{}. {}",
                one_line(&complaint, 600),
                advice()
            ))),
        }
    }

    /// Returns the inner reaper's report, if it came to run, and what was said on standard error.
    async fn run_trial(&self, arguments: &[OsString]) -> io::Result<(Option<Exit>, String)> {
        let (mut socket, reapers_socket) = reaper::socket_pair()?;
        socket.write_all(b"\n").await?;
        let bubblewrap = Command::new(&self.bwrap)
            .args(arguments)
            .env_clear()
            .env("PATH", &self.search_path)
            .env("HOME", Self::inner_layout().home())
            .stdin(reapers_socket)
            .stdout(Stdio::null())
            .stderr(Stdio::piped())
            .kill_on_drop(true)
            .spawn()?;
        let output = bubblewrap.wait_with_output().await?;
        let complaint = String::from_utf8_lossy(&output.stderr).into_owned();
        Ok((Exit::read(&mut socket).await, complaint))
    }
}

#[derive(Default)]
struct Line(Vec<OsString>);

impl Line {
    fn add(&mut self, words: impl IntoIterator<Item: Into<OsString>>) {
        self.0.extend(words.into_iter().map(Into::into));
    }

    fn bind(&mut self, flag: &str, outer: &Path, inner: &str) {
        self.0.extend([flag.into(), outer.into(), inner.into()]);
    }
}

fn find_bubblewrap() -> Result<PathBuf> {
    programs::find("bwrap").ok_or_else(|| {
        cannot_make("`bwrap` is not on PATH; install the package bubblewrap, as with `apt install bubblewrap`")
    })
}

/// `switchboard`, then the folders of this process's own `PATH` that the sandbox shows.
fn search_path(plan: &MountPlan, installation: Installation) -> Result<OsString> {
    let ours = env::var_os("PATH").unwrap_or_default();
    let mut folders = vec![PathBuf::from(inside::PROGRAMS)];
    for folder in env::split_paths(&ours).chain(USUAL_PATH.map(PathBuf::from)) {
        let Ok(folder) = folder.canonicalize() else {
            continue;
        };
        let is_shown =
            plan.shows(&folder) || installation.interpreter_folder.as_ref() == Some(&folder);
        if is_shown && !folders.contains(&folder) {
            folders.push(folder);
        }
    }
    env::join_paths(folders).map_err(cannot_make)
}

/// The machine's own users and hosts are not the command's business, so it gets lists of its own.
fn make_own_files(files: &Layout) -> io::Result<()> {
    for folder in [files.home(), files.work(), files.root.join("tmp")] {
        run_folder::make_folder(&folder)?;
    }
    let id = inside::USER_ID;
    let home = Sandbox::inner_layout().home();
    let user = format!("agent:x:{id}:{id}::{}:/bin/bash\n", home.display());
    let etc = files.root.join("etc");
    run_folder::write_file(&etc.join("passwd"), user)?;
    run_folder::write_file(&etc.join("group"), format!("agent:x:{id}:\n"))?;
    run_folder::write_file(
        &etc.join("hosts"),
        "127.0.0.1 localhost sandbox\n::1 localhost\n",
    )
}

fn advice() -> &'static str {
    if fs::read_to_string(APPARMOR_SWITCH).is_ok_and(|value| value.trim() == "1") {
        return "AppArmor restricts user namespaces here, as it does on Ubuntu. Give `bwrap` a \
            profile with the rule `userns,`; docs/sandbox.md has one";
    }
    "Bubblewrap needs user namespaces. A container must allow them, and on Ubuntu `bwrap` needs an \
     AppArmor profile with the rule `userns,`; see docs/sandbox.md"
}

fn cannot_make(cause: impl std::fmt::Display) -> Error {
    Error::invalid(format!("cannot make the sandbox: {cause}"))
}
