use std::sync::Arc;

use crate::Worker;

pub async fn deliver(_: Arc<Worker>) {}
