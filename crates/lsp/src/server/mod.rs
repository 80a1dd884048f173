//! The main loop. Messages take effect in their order; one that needs a snapshot holds up those after it.

mod notifications;
mod projects;
mod publish;
mod requests;

use std::collections::{BTreeMap, VecDeque};
use std::io;
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::time::Instant;

use driver::threads::with_deep_stack;
use lsp_server::{Message, Request};
use serde_json::Value;

use crate::diagnostics::Placed;
use crate::documents::Documents;
use crate::transport::{self, Output};
use crate::{Framing, Log, Options};
use projects::{Outcome, Project, Running, Task};
use publish::Published;

enum Event {
    /// As [`transport::parse`] gives it.
    Message(Result<Message, Value>),
    InputEnded,
    /// The running evaluation has passed the edit, with these diagnostics so far.
    PassedFocus(Vec<Placed>),
    Evaluated(Box<Outcome>),
    /// The second stage with this number has ended.
    Checked(u64, Option<Vec<Placed>>),
}

#[derive(Clone, Copy, PartialEq)]
enum Phase {
    Starting,
    Serving,
    ShutDown,
}

struct Server<'a> {
    options: &'a Options<'a>,
    output: Output,
    events: Sender<Event>,
    tasks: Sender<Task>,
    phase: Phase,
    /// Set once it is to end: whether it was shut down first.
    exit: Option<bool>,
    /// The client's.
    capabilities: Value,
    documents: Documents,
    /// By the path of the root.
    projects: BTreeMap<String, Project>,
    running: Option<Running>,
    /// Numbers edits, second stages and our own requests.
    clock: u64,
    backlog: VecDeque<Message>,
    /// Requests that the editor makes by itself. They hold nothing up, and an edit makes them void.
    waiting: Vec<Request>,
    published: Published,
}

/// Serves standard input and output. Returns whether the client has shut the server down in order.
pub fn serve(options: &Options) -> io::Result<bool> {
    let ((events, inbox), (tasks, task_queue)) = (mpsc::channel(), mpsc::channel());
    let (reader, worker, framing) = (events.clone(), events.clone(), options.framing);
    std::thread::Builder::new().spawn(move || {
        while let Ok(Some(body)) = transport::read(&mut io::stdin().lock(), framing) {
            let _ = reader.send(Event::Message(transport::parse(&body)));
        }
        let _ = reader.send(Event::InputEnded);
    })?;
    std::thread::Builder::new().spawn(move || with_deep_stack(|| projects::work(&task_queue, &worker)))?;
    let mut server = Server {
        options,
        output: Output::new(options),
        events,
        tasks,
        phase: Phase::Starting,
        exit: None,
        capabilities: Value::Null,
        documents: Documents::default(),
        projects: BTreeMap::new(),
        running: None,
        clock: 0,
        backlog: VecDeque::new(),
        waiting: Vec::new(),
        published: Published::default(),
    };
    let mut has_input = true;
    while server.exit.is_none() && !server.output.is_closed && (has_input || server.is_busy()) {
        let first = match server.next_check() {
            Some(due) => inbox.recv_timeout(due.saturating_duration_since(Instant::now())),
            None => inbox.recv().map_err(RecvTimeoutError::from),
        };
        // A burst of edits starts one evaluation.
        for event in first.into_iter().chain(inbox.try_iter()) {
            has_input &= !matches!(event, Event::InputEnded);
            server.guarded(|server| server.receive(event));
        }
        server.guarded(Server::advance);
    }
    // The process ends, so freeing the records would only take time.
    server.projects.values_mut().for_each(Project::end_check);
    std::mem::forget(std::mem::take(&mut server.projects));
    Ok(server.exit.unwrap_or(server.phase == Phase::ShutDown))
}

impl Server<'_> {
    /// A fault in `work` does not end the server.
    fn guarded(&mut self, work: impl FnOnce(&mut Self)) {
        if let Err(error) = with_deep_stack(|| work(self)) {
            self.output.log(Log::Errors, || error.diagnostics()[0].message.clone());
        }
    }

    fn tick(&mut self) -> u64 {
        self.clock += 1;
        self.clock
    }

    fn supports(&self, capability: &str) -> bool {
        self.capabilities.pointer(capability) == Some(&Value::Bool(true))
    }

    fn is_evaluating(&self) -> bool {
        self.running.is_some() || self.projects.values().any(|project| project.is_stale)
    }

    fn is_busy(&self) -> bool {
        self.is_evaluating() || !self.backlog.is_empty()
    }

    fn receive(&mut self, event: Event) {
        match event {
            Event::Message(Ok(Message::Notification(it))) if it.method == "$/cancelRequest" => {
                self.cancel(&it.params["id"])
            }
            Event::Message(Ok(message)) => self.backlog.push_back(message),
            Event::Message(Err(response)) => self.output.send(response),
            Event::InputEnded => {}
            Event::PassedFocus(diagnostics) => self.publish_early(&diagnostics),
            Event::Evaluated(outcome) => self.take_outcome(*outcome),
            Event::Checked(number, findings) => self.take_findings(number, findings),
        }
    }

    /// Does all that can be done now.
    fn advance(&mut self) {
        for request in std::mem::take(&mut self.waiting) {
            let unanswered = self.answer(request);
            self.waiting.extend(unanswered);
        }
        // A script has the same output each time.
        let is_held = |server: &Self| server.options.framing == Framing::Delimited && server.is_evaluating();
        while self.exit.is_none()
            && !is_held(self)
            && let Some(message) = self.backlog.pop_front()
        {
            self.output.log(Log::Messages, || {
                format!("got {}", serde_json::to_string(&message).unwrap_or_default())
            });
            match message {
                Message::Request(request) => match self.answer(request) {
                    Some(request) if crate::features::is_passive(&request.method) => {
                        self.waiting.push(request)
                    }
                    Some(request) => {
                        self.backlog.push_front(request.into());
                        break;
                    }
                    None => {}
                },
                Message::Notification(notification) => self.guarded(|server| server.notice(notification)),
                Message::Response(_) => {}
            }
        }
        self.start_work();
    }
}
