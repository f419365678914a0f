//! JSON-RPC 2.0 as the Bevy Remote Protocol has it, with our own methods beside Bevy's.
//!
//! Parameters are parsed, and results written, on the server's thread. A method is a plain function from
//! its parameters to its result, and `methods` says where each one runs.

mod about;
mod edit;
mod entities;
mod error;
mod fields;
mod id;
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
use id::Id;
use work::Work;

const LONGEST_BATCH: usize = 64;
const LONGEST_RESULT: usize = 64 << 20;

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

/// Starts a request's work.
fn begin((id, request): (Value, Result<Request>), link: &Link) -> (Value, Result<Work>) {
    (id, request.and_then(|request| methods::begin(&request.method, request.params, link)))
}

async fn finish((id, work): (Value, Result<Work>)) -> (Value, Result<Json>) {
    (id, async { work?.result.await }.await)
}

/// The requests take effect in their order. Those that can are queued together, so that one frame answers them.
async fn answer_batch(batch: Vec<Value>, link: &Link) -> String {
    let (mut requests, mut responses, mut bytes) = (batch.into_iter().peekable(), Vec::new(), 0);
    while requests.peek().is_some() {
        let mut begun = Vec::new();
        for request in requests.by_ref() {
            begun.push(begin(parse(request), link));
            if matches!(begun.last(), Some((_, Ok(Work { is_queued: false, .. })))) {
                break;
            }
        }
        for request in begun {
            let (id, mut result) = finish(request).await;
            let length = result.as_ref().map_or(0, |json| json.get().len());
            bytes += length;
            // The short result of an edit is always given.
            if bytes > LONGEST_RESULT && length > 1 << 10 {
                result = Err(RpcError::new(Code::Limit, "the results of a batch can have at most 64 MiB"));
            }
            responses.push(response(&id, result));
        }
    }
    format!("[{}]", responses.join(","))
}

/// Answers the body of a POST. serde_json refuses one that nests more than 128 deep.
pub async fn answer(body: &[u8], link: &Link) -> Answer {
    let refuse = |code, why: String| Answer::Once(response(&Value::Null, Err(RpcError::new(code, why))));
    match serde_json::from_slice(body) {
        Err(error) => refuse(Code::Parse, error.to_string()),
        Ok(Value::Array(batch)) if !(1..=LONGEST_BATCH).contains(&batch.len()) => {
            refuse(Code::InvalidRequest, format!("a batch has from 1 to {LONGEST_BATCH} requests"))
        }
        Ok(Value::Array(batch)) => Answer::Once(answer_batch(batch, link).await),
        Ok(request) => match parse(request) {
            (id, Ok(request)) if watch::METHODS.contains(&&*request.method) => {
                Answer::Stream(watch::begin(id, request, link.clone()))
            }
            request => {
                let (id, result) = finish(begin(request, link)).await;
                Answer::Once(response(&id, result))
            }
        },
    }
}
