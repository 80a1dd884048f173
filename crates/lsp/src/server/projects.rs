//! Which description each open file belongs to, and keeping each evaluated.

use std::collections::HashSet;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{Receiver, Sender};
use std::time::{Duration, Instant};

use driver::Description;
use driver::threads::with_deep_stack;
use serde_json::json;
use td_source::Severity;

use super::{Event, Server};
use crate::diagnostics::Placed;
use crate::documents::Document;
use crate::evaluation::{Focus, Job, Kept};
use crate::files::{Buffers, Files, Setup};
use crate::snapshot::Snapshot;
use crate::{Log, second_stage};

/// The second stage starts when typing pauses for this long.
const PAUSE: Duration = Duration::from_millis(400);

pub struct Project {
    pub setup: Arc<Setup>,
    /// The latest, which may be out of date.
    pub snapshot: Option<Snapshot>,
    /// The diagnostics of both stages, so far.
    pub said: Vec<Placed>,
    /// Whether an evaluation has yet to start.
    pub is_stale: bool,
    /// Whether an evaluation takes long enough to notice.
    pub is_slow: bool,
    has_errors: bool,
    /// Of the files that it read last time.
    paths: HashSet<String>,
    pub focus: Focus,
    /// When it was last in focus.
    touched: u64,
    kept: Option<Kept>,
    check: Check,
}

enum Check {
    None,
    Due(Instant),
    Running { number: u64, _process: second_stage::Running },
}

pub struct Running {
    pub root: String,
    cancelled: Arc<AtomicBool>,
    /// Whether it may have read a file that has changed since.
    is_in_doubt: bool,
}

impl Running {
    pub fn is_cancelled(&self) -> bool {
        self.cancelled.load(Ordering::Relaxed)
    }
}

pub struct Task {
    setup: Arc<Setup>,
    buffers: Buffers,
    focus: Focus,
    kept: Option<Kept>,
    cancelled: Arc<AtomicBool>,
    /// The allocator reuses memory at once only if the thread that took it frees it.
    outdated: Option<Snapshot>,
}

pub struct Outcome {
    snapshot: Result<Snapshot, String>,
    kept: Option<Kept>,
    took: Duration,
}

/// The evaluating thread's whole job.
pub(super) fn work(tasks: &Receiver<Task>, events: &Sender<Event>) {
    for Task { setup, buffers, focus, mut kept, cancelled, outdated } in tasks {
        drop(outdated);
        let job = Job {
            setup: &setup,
            buffers: &buffers,
            focus: &focus,
            is_cancelled: &|| cancelled.load(Ordering::Relaxed),
            on_passing_focus: &|diagnostics| _ = events.send(Event::PassedFocus(diagnostics)),
        };
        let start = Instant::now();
        let snapshot = with_deep_stack(|| job.run(&mut kept)).unwrap_or_else(|error| {
            kept = None;
            Err(error.diagnostics()[0].message.clone())
        });
        let _ = events.send(Event::Evaluated(Box::new(Outcome { snapshot, kept, took: start.elapsed() })));
    }
}

impl Project {
    fn new(setup: Setup) -> Project {
        Project {
            setup: Arc::new(setup),
            snapshot: None,
            said: Vec::new(),
            is_stale: true,
            is_slow: false,
            has_errors: false,
            paths: HashSet::new(),
            focus: Focus::default(),
            touched: 0,
            kept: None,
            check: Check::None,
        }
    }

    pub fn end_check(&mut self) {
        self.check = Check::None;
    }
}

impl Server<'_> {
    /// Whether its snapshot and diagnostics are those of the text as it is.
    pub(super) fn is_settled(&self, root: &str) -> bool {
        self.projects.get(root).is_none_or(|project| !project.is_stale)
            && self.running.as_ref().is_none_or(|running| running.root != root)
    }

    /// Whether there may be a better project for it.
    pub(super) fn is_stray(&self, Document { path, root, .. }: &Document) -> bool {
        let project = &self.projects[root];
        !project.paths.is_empty() && (!project.paths.contains(path) || root == path && project.has_errors)
    }

    /// `given_path` is `None` for text that has no file.
    pub(super) fn find_project(&mut self, path: &str, given_path: Option<&str>) {
        let readers =
            self.projects.iter().filter(|(root, project)| project.paths.contains(path) && *root != path);
        let root = readers.max_by_key(|(_, project)| project.touched).map(|(root, _)| root.clone());
        let root = root.unwrap_or_else(|| {
            let located = given_path.and_then(|given| with_deep_stack(|| (self.options.locate)(given)).ok());
            let description = located.unwrap_or(Description { input: path.into(), ..Description::default() });
            let setup = Setup::new(description, &self.documents.buffers());
            let root = setup.root.clone();
            self.projects.entry(root.clone()).or_insert_with(|| Project::new(setup));
            root
        });
        self.output.log(Log::Work, || format!("the root of `{path}` is `{root}`"));
        let now = self.tick();
        if let Some(project) = self.projects.get_mut(&root).filter(|project| project.is_stale) {
            (project.focus, project.touched) = (Focus { path: path.into(), offset: 0 }, now);
        }
        self.documents.by_path.entry(path.into()).and_modify(|document| document.root = root);
        self.drop_unused_projects();
    }

    pub(super) fn drop_unused_projects(&mut self) {
        let is_used =
            |root: &&String| self.documents.by_path.values().any(|document| document.root == **root);
        for root in self.projects.keys().filter(|root| !is_used(root)).cloned().collect::<Vec<_>>() {
            self.make_stale(&root);
            self.projects.remove(&root);
        }
    }

    /// Ends all work on the text as it was.
    fn make_stale(&mut self, root: &str) {
        if let Some(running) = self.running.as_ref().filter(|running| running.root == root) {
            running.cancelled.store(true, Ordering::Relaxed);
        }
        let Some(project) = self.projects.get_mut(root) else { return };
        project.is_stale = true;
        if let Check::Running { number, .. } = std::mem::replace(&mut project.check, Check::None) {
            self.report_progress(number, json!({ "kind": "end" }));
        }
    }

    pub(super) fn note_edit(&mut self, focus: &Focus) {
        let (now, own) = (self.tick(), self.documents.by_path[&focus.path].root.clone());
        let mut affected = Vec::new();
        for (root, project) in &mut self.projects {
            if *root == own || project.paths.contains(&focus.path) {
                (project.focus, project.touched) =
                    (focus.clone(), if *root == own { now } else { project.touched });
                affected.push(root.clone());
            }
        }
        affected.iter().for_each(|root| self.make_stale(root));
    }

    /// Files can change on disk without a word from the client.
    pub(super) fn look_for_changes(&mut self, root: &str) {
        let (project, buffers) = (&self.projects[root], self.documents.buffers());
        let is_outdated = |snapshot: &Snapshot| !snapshot.is_current(&Files::new(&project.setup, &buffers));
        if self.is_settled(root) && project.snapshot.as_ref().is_some_and(is_outdated) {
            self.make_stale(root);
        }
    }

    pub(super) fn look_for_all_changes(&mut self) {
        for root in self.projects.keys().cloned().collect::<Vec<_>>() {
            if self.is_settled(&root) && self.projects[&root].snapshot.is_none() {
                self.make_stale(&root);
            }
            self.look_for_changes(&root);
        }
        self.running.iter_mut().for_each(|running| running.is_in_doubt = true);
        self.publish();
    }

    /// When a second stage is to start.
    pub(super) fn next_check(&self) -> Option<Instant> {
        let checks = || self.projects.values().map(|project| &project.check);
        let is_free = !self.is_evaluating() && !checks().any(|check| matches!(check, Check::Running { .. }));
        checks()
            .filter_map(|check| if let Check::Due(due) = check { Some(*due) } else { None })
            .min()
            .filter(|_| is_free)
    }

    pub(super) fn start_work(&mut self) {
        let stale =
            self.projects.iter_mut().filter(|(_, project)| project.is_stale && self.running.is_none());
        if let Some((root, project)) = stale.max_by_key(|(_, project)| project.touched) {
            // Only completion has a use for the old snapshot, and its memory serves the new one.
            let outdated = project.snapshot.take_if(|_| !project.is_slow);
            let (setup, focus, kept) = (project.setup.clone(), project.focus.clone(), project.kept.take());
            let task = Task {
                setup,
                buffers: self.documents.buffers(),
                focus,
                kept,
                cancelled: Arc::default(),
                outdated,
            };
            self.running =
                Some(Running { root: root.clone(), cancelled: task.cancelled.clone(), is_in_doubt: false });
            project.is_stale = false;
            let _ = self.tasks.send(task);
        } else if let Some(due) = self.next_check().filter(|due| *due <= Instant::now()) {
            self.start_check(due);
        }
    }

    pub(super) fn take_outcome(&mut self, Outcome { snapshot, kept, took }: Outcome) {
        let Some(running) = self.running.take() else { return };
        let Some(project) = self.projects.get_mut(&running.root) else { return };
        project.kept = kept;
        if running.is_cancelled() {
            return;
        }
        self.output.log(Log::Work, || format!("evaluated `{}` in {} ms", running.root, took.as_millis()));
        (project.is_slow, project.has_errors) = (
            snapshot.as_ref().is_ok_and(Snapshot::is_large),
            snapshot.as_ref().map_or(true, Snapshot::failed),
        );
        project.said = match &snapshot {
            Ok(snapshot) => {
                project.paths = snapshot.sources().files().iter().map(|file| file.path().into()).collect();
                snapshot
                    .diagnostics()
                    .iter()
                    .filter_map(|it| Placed::new(it, None, snapshot.sources()))
                    .collect()
            }
            Err(why) => vec![Placed::at_start(&project.focus.path, Severity::Error, why.clone())],
        };
        project.snapshot = snapshot.ok();
        let has_file = std::path::Path::new(&running.root).is_absolute();
        if !project.has_errors && has_file && self.options.second_stage.is_some() {
            project.check = Check::Due(Instant::now() + PAUSE);
        }
        self.adopt_strays(&running.root);
        if running.is_in_doubt {
            self.look_for_changes(&running.root);
        }
        self.publish();
    }

    /// A new file stands alone until an `include` for it is typed.
    fn adopt_strays(&mut self, root: &str) {
        let is_adopted = |it: &&Document| {
            it.root != root && self.projects[root].paths.contains(&it.path) && self.is_stray(it)
        };
        let adopted: Vec<_> =
            self.documents.by_path.values().filter(is_adopted).map(|it| it.path.clone()).collect();
        for path in adopted {
            self.documents.by_path.entry(path).and_modify(|document| document.root = root.into());
        }
        self.drop_unused_projects();
    }

    fn start_check(&mut self, due: Instant) {
        let (number, events, buffers) = (self.tick(), self.events.clone(), self.documents.buffers());
        let project = self.projects.values_mut().find(|it| matches!(it.check, Check::Due(its) if its == due));
        let (Some(project), Some(command)) = (project, self.options.second_stage) else { return };
        let done = move |findings| _ = events.send(Event::Checked(number, findings));
        let name = project.setup.root.rsplit(std::path::is_separator).next().unwrap_or_default().to_owned();
        match second_stage::start(command(), &project.setup, buffers, done) {
            Ok(_process) => project.check = Check::Running { number, _process },
            Err(error) => {
                project.end_check();
                return self
                    .output
                    .log(Log::Errors, || format!("cannot start the check of `{name}`: {error}"));
            }
        }
        if self.supports("/window/workDoneProgress") {
            self.ask("window/workDoneProgress/create", json!({ "token": number }));
        }
        self.report_progress(number, json!({ "kind": "begin", "title": format!("Checking {name}") }));
    }

    pub(super) fn take_findings(&mut self, number: u64, findings: Option<Vec<Placed>>) {
        let is_it = |project: &&mut Project| matches!(project.check, Check::Running { number: its, .. } if its == number);
        let Some(project) = self.projects.values_mut().find(is_it) else { return };
        project.end_check();
        match findings {
            Some(findings) => project.said = findings,
            None => {
                let message = "the generators and rules could not be run; `tdforge check` shows why".into();
                project.said.push(Placed::at_start(&project.focus.path, Severity::Warning, message));
            }
        }
        self.publish();
        self.report_progress(number, json!({ "kind": "end" }));
    }

    fn report_progress(&mut self, token: u64, value: serde_json::Value) {
        if self.supports("/window/workDoneProgress") {
            self.output.notify("$/progress", json!({ "token": token, "value": value }));
        }
    }
}
