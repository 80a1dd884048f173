//! Answering requests, each as soon as what it needs is there.

use driver::threads::with_deep_stack;
use lsp_server::{ErrorCode, Message, Request, RequestId};
use serde_json::{Value, json};

use super::{Phase, Server};
use crate::features::{self, Answer, Needs, Query, Refusal};

impl Server<'_> {
    pub(super) fn respond(&mut self, id: &RequestId, answer: Answer) {
        let mut response = json!({ "id": id });
        match answer {
            Ok(result) => response["result"] = result,
            Err(Refusal(code, message)) => {
                response["error"] = json!({ "code": code as i32, "message": message })
            }
        }
        self.output.send(response);
    }

    pub(super) fn ask(&mut self, method: &str, params: Value) {
        let id = self.tick();
        self.output.send(json!({ "id": id, "method": method, "params": params }));
    }

    pub(super) fn cancel(&mut self, id: &Value) {
        let Ok(id) = serde_json::from_value::<RequestId>(id.clone()) else { return };
        let count = self.waiting.len() + self.backlog.len();
        self.waiting.retain(|request| request.id != id);
        self.backlog.retain(|message| !matches!(message, Message::Request(request) if request.id == id));
        if self.waiting.len() + self.backlog.len() < count {
            self.respond(&id, Err(Refusal(ErrorCode::RequestCanceled, "the request was cancelled".into())));
        }
    }

    /// Gives the request back if it must wait for an evaluation.
    pub(super) fn answer(&mut self, request: Request) -> Option<Request> {
        let refuse = |code, message: &str| Some(Err(Refusal(code, message.into())));
        let answer = with_deep_stack(|| match (self.phase, &*request.method) {
            (Phase::Starting, "initialize") => {
                (self.phase, self.capabilities) = (Phase::Serving, request.params["capabilities"].clone());
                let server = json!({ "name": "tdforge", "version": env!("CARGO_PKG_VERSION") });
                Some(Ok(json!({ "capabilities": features::capabilities(), "serverInfo": server })))
            }
            (Phase::Starting, _) => refuse(ErrorCode::ServerNotInitialized, "`initialize` must come first"),
            (Phase::Serving, "initialize") => {
                refuse(ErrorCode::InvalidRequest, "the server is initialized already")
            }
            (Phase::ShutDown, _) => refuse(ErrorCode::InvalidRequest, "the server is shut down"),
            (_, "shutdown" | "workspace/symbol") if self.is_evaluating() => None,
            (_, "shutdown") => {
                self.phase = Phase::ShutDown;
                self.projects.values_mut().for_each(super::Project::end_check);
                Some(Ok(Value::Null))
            }
            (_, "workspace/symbol") => {
                let snapshots: Vec<_> =
                    self.projects.values().filter_map(|project| project.snapshot.as_ref()).collect();
                let wanted = request.params["query"].as_str().unwrap_or_default();
                Some(Ok(features::workspace_symbols(&snapshots, wanted, &self.documents)))
            }
            _ => self.run_feature(&request),
        });
        let fault =
            |error: td_source::Error| refuse(ErrorCode::InternalError, &error.diagnostics()[0].message);
        let Some(answer) = answer.unwrap_or_else(fault) else { return Some(request) };
        self.respond(&request.id, answer);
        None
    }

    fn run_feature(&mut self, Request { method, params, .. }: &Request) -> Option<Answer> {
        let Some((needs, feature)) = features::find(method) else {
            return Some(Err(Refusal(ErrorCode::MethodNotFound, format!("there is no request `{method}`"))));
        };
        let uri = params["textDocument"]["uri"].as_str().or(params["item"]["data"]["document"].as_str());
        let Some((path, root)) =
            uri.and_then(|uri| self.documents.find(uri)).map(|it| (it.path.clone(), it.root.clone()))
        else {
            return Some(Err(Refusal(ErrorCode::InvalidParams, "the request names no open document".into())));
        };
        if needs == Needs::CurrentSnapshot {
            self.look_for_changes(&root);
        }
        let (project, is_settled) = (&self.projects[&root], self.is_settled(&root));
        let is_ready = match needs {
            Needs::Text => true,
            Needs::AnySnapshot => is_settled || project.is_slow && project.snapshot.is_some(),
            Needs::CurrentSnapshot => is_settled,
        };
        let query = Query {
            params,
            capabilities: &self.capabilities,
            document: &self.documents.by_path[&path],
            documents: &self.documents,
            setup: &project.setup,
            snapshot: project.snapshot.as_ref(),
            said: &project.said,
            locate: self.options.locate,
        };
        is_ready.then(|| feature(&query))
    }
}
