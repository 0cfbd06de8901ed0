use std::sync::Arc;

use crate::Worker;

pub async fn follow(_: Arc<Worker>) {}
