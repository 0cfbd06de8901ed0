//! A request's body, as JSON or YAML.

use actix_web::dev::Payload;
use actix_web::http::header;
use actix_web::{FromRequest, HttpMessage, HttpRequest, web};
use domain::document::{self, LARGEST_BODY};
use domain::schema::Reader;
use domain::{Code, Problem};
use futures::future::LocalBoxFuture;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use utoipa::ToSchema;

use crate::problem::{Answer, Refusal, refusal};

/// Absent if the body is empty.
pub struct Document(Option<Value>);

impl Document {
    pub fn value(self) -> Answer<Value> {
        self.0.ok_or_else(|| refusal(Code::Malformed, "The body is empty; send JSON or YAML."))
    }

    /// An empty body is an object with no fields.
    pub fn parse<T: ToSchema + DeserializeOwned>(self) -> Answer<T> {
        Ok(Reader::default().read(self.0.unwrap_or(json!({})))?.into_result()?)
    }
}

fn cut_off(error: actix_web::Error) -> Refusal {
    refusal(Code::Malformed, format!("The body can't be read: {error}"))
}

/// The body as it was sent.
pub async fn bytes(request: &HttpRequest, payload: web::Payload) -> Answer<web::Bytes> {
    let too_large = || refusal(Code::TooLarge, format!("The body is past the limit of 1 MiB ({LARGEST_BODY} bytes)."));
    if request.get_header::<header::ContentLength>().is_some_and(|length| length > LARGEST_BODY) {
        return Err(too_large());
    }
    payload.to_bytes_limited(LARGEST_BODY).await.map_err(|_| too_large())?.map_err(cut_off)
}

impl FromRequest for Document {
    type Error = Refusal;
    type Future = LocalBoxFuture<'static, Answer<Self>>;

    fn from_request(request: &HttpRequest, payload: &mut Payload) -> Self::Future {
        let (request, payload) = (request.clone(), web::Payload::from_request(request, payload));
        Box::pin(async move {
            let bytes = bytes(&request, payload.await.map_err(cut_off)?).await?;
            let parse = match request.content_type().to_lowercase().as_str() {
                _ if bytes.is_empty() => return Ok(Self(None)),
                "application/json" | "application/merge-patch+json" => document::json,
                "application/yaml" | "application/x-yaml" | "text/yaml" | "text/x-yaml" => document::one_yaml,
                _ => {
                    let problem =
                        Problem::new(Code::Malformed, "Set Content-Type to application/json or application/yaml.");
                    return Err(Problem { status: 415, ..problem }.into());
                }
            };
            Ok(Self(Some(parse(&bytes)?)))
        })
    }
}
