//! The cluster itself, as its administrator or as someone they impersonate.

use serde_json::{Value, json};

use super::{Answer, Json};

#[derive(Clone)]
pub struct Kubernetes {
    pub(super) client: kube::Client,
    pub(super) prefix: String,
    pub(super) user: Option<String>,
}

/// The API path for `plural`, `plural/name`, `namespace:plural` or `namespace:plural/name`.
fn expand(short: &str) -> String {
    let (namespace, rest) =
        short.split_once(':').map_or((String::new(), short), |(name, rest)| (format!("/namespaces/{name}"), rest));
    let root = match rest.split(['/', '?']).next().unwrap() {
        "storageclasses" => "apis/storage.k8s.io",
        "networkpolicies" | "ingresses" => "apis/networking.k8s.io",
        "roles" | "rolebindings" | "clusterroles" | "clusterrolebindings" => "apis/rbac.authorization.k8s.io",
        "subjectaccessreviews" => "apis/authorization.k8s.io",
        "" => return short.into(),
        _ => "api",
    };
    format!("/{root}/v1{namespace}/{rest}")
}

impl Kubernetes {
    pub fn as_user(&self, user: &str) -> Self {
        Self { user: Some(user.replace('$', &self.prefix)), ..self.clone() }
    }

    pub async fn send(&self, method: &str, path: &str, body: &Value) -> Answer {
        let format = if method == "PATCH" { "application/merge-patch+json" } else { "application/json" };
        let mut request = http::Request::builder().method(method).uri(expand(path).replace('$', &self.prefix));
        request = request.header("content-type", format).header("user-agent", "by-hand");
        if let Some(user) = &self.user {
            request = request.header("impersonate-user", user);
        }
        let body = if body.is_null() { Vec::new() } else { body.to_string().replace('$', &self.prefix).into() };
        let (parts, body) = self.client.send(request.body(body.into()).unwrap()).await.unwrap().into_parts();
        let text = String::from_utf8_lossy(&body.collect_bytes().await.unwrap()).replace(&self.prefix, "$");
        Answer {
            status: parts.status.as_u16(),
            headers: parts.headers,
            body: serde_json::from_str(&text).unwrap_or(text.into()),
        }
    }

    pub async fn get(&self, path: &str) -> Value {
        self.send("GET", path, &Value::Null).await.is(200)
    }

    pub async fn has(&self, path: &str) -> bool {
        self.send("GET", path, &Value::Null).await.status == 200
    }

    pub async fn try_create(&self, path: &str, object: &Value) -> Answer {
        self.send("POST", path, object).await
    }

    pub async fn create(&self, path: &str, object: &Value) -> Value {
        self.try_create(path, object).await.is(201)
    }

    pub async fn patch(&self, path: &str, patch: Value) -> Value {
        self.send("PATCH", path, &patch).await.is(200)
    }

    pub async fn delete(&self, path: &str) {
        let answer = self.send("DELETE", path, &Value::Null).await;
        assert!(answer.status < 300, "{answer:?}");
    }

    /// A namespace that can take pods.
    pub async fn make_namespace(&self, name: &str, labels: Value) {
        self.create("namespaces", &json!({"metadata": {"name": name, "labels": labels}})).await;
        super::eventually(true, async || self.has(&format!("{name}:serviceaccounts/default")).await).await;
    }

    /// What the tenant's quota in this namespace allows.
    pub async fn quota(&self, namespace: &str) -> Value {
        self.get(&format!("{namespace}:resourcequotas/tenantry")).await["spec"]["hard"].take()
    }

    pub async fn edit_quota(&self, namespace: &str, hard: Value) {
        self.patch(&format!("{namespace}:resourcequotas/tenantry"), json!({"spec": {"hard": hard}})).await;
    }

    /// The names that a role is bound to in a namespace.
    pub async fn bound(&self, namespace: &str, role: &str) -> Value {
        self.send("GET", &format!("{namespace}:rolebindings/tenantry-{role}"), &Value::Null).await.body["subjects"]
            .each("/name")
    }

    /// Whether a user may do something, given as `verb resource[/subresource] [group]`.
    pub async fn can(&self, user: &str, action: &str, namespace: &str) -> bool {
        let mut words = action.split(' ');
        let (verb, resource, group) = (words.next(), words.next().unwrap(), words.next());
        let (resource, subresource) = resource.split_once('/').unwrap_or((resource, ""));
        let attributes = json!({"verb": verb, "resource": resource, "subresource": subresource, "group": group, "namespace": namespace});
        self.create("subjectaccessreviews", &json!({"spec": {"user": user, "resourceAttributes": attributes}})).await["status"]
            ["allowed"]
            == true
    }
}

/// A pod that states nothing but its image.
pub fn pod(name: &str) -> Value {
    json!({"metadata": {"name": name}, "spec": {"containers": [{"name": "main", "image": "example.com/app"}]}})
}

/// A pod for the app's pool that requests this much CPU.
pub fn pod_of(name: &str, cpu: &str) -> Value {
    let container = json!({"name": "main", "image": "example.com/app", "resources": {"requests": {"cpu": cpu}}});
    let tolerations = json!([{"key": "dedicated", "value": "$"}]);
    pod(name).with(
        json!({"spec": {"containers": [container], "nodeSelector": {"workload": "$"}, "tolerations": tolerations}}),
    )
}

pub fn binding(name: &str, role: &str, subject: Value) -> Value {
    json!({"metadata": {"name": name}, "roleRef": {"kind": "ClusterRole", "name": role}, "subjects": [subject]})
}

pub fn claim(name: &str, class: &str) -> Value {
    let spec = json!({"accessModes": ["ReadWriteOnce"], "storageClassName": class, "resources": {"requests": {"storage": "1Gi"}}});
    json!({"metadata": {"name": name}, "spec": spec})
}
