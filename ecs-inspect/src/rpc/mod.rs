//! JSON-RPC 2.0 as the Bevy Remote Protocol has it, with our own methods beside Bevy's.
//!
//! Parameters are parsed, and results written, on the server's thread. A method is a plain function from
//! its parameters to its result, and `methods` says where each one runs.

mod about;
mod edit;
mod entities;
mod error;
mod fields;
mod memory;
mod methods;
mod read;
mod systems;
mod time;
mod watch;
mod work;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_json::value::RawValue;
use tokio::sync::mpsc;

use crate::link::Link;
use error::{Code, Result, RpcError};

const LONGEST_BATCH: usize = 64;

/// A result, as JSON.
type Json = Box<RawValue>;

pub enum Answer {
    Once(String),
    Stream(mpsc::Receiver<String>),
}

#[derive(Deserialize)]
struct Request {
    jsonrpc: String,
    method: String,
    #[serde(default)]
    params: Value,
}

/// Returns the request's id, and the request if it is one.
fn parse(mut request: Value) -> (Value, Result<Request>) {
    let id = request.get_mut("id").map(Value::take).unwrap_or_default();
    let request = match serde_json::from_value::<Request>(request) {
        Ok(request) if request.jsonrpc == "2.0" => Ok(request),
        Ok(_) => Err(RpcError::new(Code::InvalidRequest, "`jsonrpc` must be \"2.0\"")),
        Err(error) => Err(RpcError::new(Code::InvalidRequest, error)),
    };
    (id, request)
}

fn to_json(value: &impl Serialize) -> Result<Json> {
    serde_json::value::to_raw_value(value).map_err(|error| RpcError::new(Code::Internal, error))
}

fn response(id: &Value, result: Result<Json>) -> String {
    let (key, json) = match result {
        Ok(result) => ("result", result),
        Err(error) => ("error", to_json(&error).expect("it is a number and a string")),
    };
    format!(r#"{{"jsonrpc":"2.0","id":{id},"{key}":{json}}}"#)
}

/// Queues the request's work at once, and returns its response.
fn begin((id, request): (Value, Result<Request>), link: &Link) -> impl Future<Output = String> + use<> {
    let work = request.and_then(|request| methods::begin(&request.method, request.params, link));
    async move { response(&id, async { work?.await }.await) }
}

/// Answers the body of a POST. serde_json refuses one that nests more than 128 deep.
pub async fn answer(body: &[u8], link: &Link) -> Answer {
    let refuse = |code, why: String| Answer::Once(response(&Value::Null, Err(RpcError::new(code, why))));
    match serde_json::from_slice(body) {
        Err(error) => refuse(Code::Parse, error.to_string()),
        Ok(Value::Array(batch)) if !(1..=LONGEST_BATCH).contains(&batch.len()) => {
            refuse(Code::InvalidRequest, format!("a batch has from 1 to {LONGEST_BATCH} requests"))
        }
        Ok(Value::Array(batch)) => {
            let mut responses = Vec::new();
            for response in Vec::from_iter(batch.into_iter().map(|request| begin(parse(request), link))) {
                responses.push(response.await);
            }
            Answer::Once(format!("[{}]", responses.join(",")))
        }
        Ok(request) => match parse(request) {
            (id, Ok(request)) if watch::METHODS.contains(&&*request.method) => {
                Answer::Stream(watch::begin(id, request, link.clone()))
            }
            request => Answer::Once(begin(request, link).await),
        },
    }
}
