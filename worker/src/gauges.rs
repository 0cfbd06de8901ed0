use std::sync::Arc;

use crate::Worker;

pub async fn measure(_: Arc<Worker>) {}
