use reqwest::Method;
use reqwest::header::HeaderMap;
use serde_json::Value;

/// Someone who calls the API.
#[derive(Clone)]
pub struct Caller {
    pub(super) client: reqwest::Client,
    pub url: String,
    pub prefix: String,
    pub headers: Vec<(&'static str, String)>,
}

#[derive(Debug)]
pub struct Answer {
    pub status: u16,
    pub headers: HeaderMap,
    pub body: Value,
}

impl Answer {
    #[track_caller]
    pub fn is(self, status: u16) -> Value {
        assert_eq!(self.status, status, "{:#}", self.body);
        self.body
    }

    /// The operation, which must be in this state.
    #[track_caller]
    pub fn state(self, state: &str) -> Value {
        assert_eq!(self.body["state"], state, "{} {:#}", self.status, self.body);
        self.body
    }

    #[track_caller]
    pub fn succeeded(self) -> Value {
        self.state("succeeded")
    }

    #[track_caller]
    pub fn awaits(self) -> Value {
        self.state("awaiting-approval")
    }

    /// The problem document, which must have this status and code.
    #[track_caller]
    pub fn refused(self, status: u16, code: &str) -> Value {
        assert_eq!((self.status, self.body["code"].as_str()), (status, Some(code)), "{:#}", self.body);
        assert_eq!(self.headers["content-type"], "application/problem+json");
        self.body
    }
}

impl Caller {
    pub fn with_header(&self, name: &'static str, value: &str) -> Self {
        let mut caller = self.clone();
        caller.headers.retain(|(other, _)| *other != name);
        caller.headers.push((name, value.into()));
        caller
    }

    pub async fn send(&self, method: Method, path: &str, body: Option<Vec<u8>>) -> Answer {
        let mut request = self.client.request(method, format!("{}{}", self.url, path.replace('$', &self.prefix)));
        for (name, value) in &self.headers {
            request = request.header(*name, value);
        }
        let response = request.body(body.unwrap_or_default()).send().await.unwrap();
        let (status, headers) = (response.status().as_u16(), response.headers().clone());
        let text = response.text().await.unwrap().replace(&self.prefix, "$");
        Answer { status, headers, body: serde_json::from_str(&text).unwrap_or(text.into()) }
    }

    /// A change. It waits for its operation, unless the path has a `wait` of its own.
    pub async fn change(&self, method: Method, path: &str, body: &Value) -> Answer {
        let wait = if path.contains("wait=") {
            ""
        } else if path.contains('?') {
            "&wait=60"
        } else {
            "?wait=60"
        };
        let body = (!body.is_null()).then(|| body.to_string().replace('$', &self.prefix).into());
        self.send(method, &format!("{path}{wait}"), body).await
    }

    pub async fn get(&self, path: &str) -> Answer {
        self.send(Method::GET, path, None).await
    }

    pub async fn read(&self, path: &str) -> Value {
        self.get(path).await.is(200)
    }

    pub async fn post(&self, path: &str, body: &Value) -> Answer {
        self.change(Method::POST, path, body).await
    }

    pub async fn put(&self, path: &str, body: &Value) -> Answer {
        self.change(Method::PUT, path, body).await
    }

    pub async fn patch(&self, path: &str, body: &Value) -> Answer {
        self.change(Method::PATCH, path, body).await
    }

    pub async fn delete(&self, path: &str) -> Answer {
        self.change(Method::DELETE, path, &Value::Null).await
    }

    pub async fn create(&self, spec: &Value) -> Answer {
        self.post("/v1/tenants", spec).await
    }

    /// Approves, rejects, cancels or retries an operation. The verb may have a query.
    pub async fn decide(&self, operation: &Value, verb: &str) -> Answer {
        let body = serde_json::json!({"digest": operation["plan"]["digest"]});
        self.post(&format!("/v1/operations/{}/{verb}", operation["id"].as_str().unwrap()), &body).await
    }

    /// The operation as it is now.
    pub async fn look(&self, operation: &Value) -> Value {
        self.read(&format!("/v1/operations/{}", operation["id"].as_str().unwrap())).await
    }

    /// The operation once it has ended or needs an approval.
    pub async fn outcome(&self, operation: &Value) -> Answer {
        self.get(&format!("/v1/operations/{}?wait=60", operation["id"].as_str().unwrap())).await
    }
}
