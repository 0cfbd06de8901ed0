use domain::{Caller, Operation, Page, Problem, TofuRun};
use futures::{Stream, TryStreamExt};
use store::OperationFilter;
use uuid::Uuid;

use crate::app::App;
use crate::error::{Error, Result};

impl App {
    pub async fn operations(
        &self,
        caller: &Caller,
        filter: &OperationFilter<'_>,
        limit: usize,
    ) -> Result<Page<Operation>> {
        let Page { items, next_cursor } = self.store.operations(caller.scope(), filter, limit).await?;
        Ok(Page { items: items.into_iter().map(|operation| operation.shown_to(caller)).collect(), next_cursor })
    }

    pub async fn operation(&self, caller: &Caller, id: Uuid) -> Result<Operation> {
        Ok(self.find_operation(caller, id).await?.shown_to(caller))
    }

    /// Those of these that the caller may see, in any order.
    pub async fn operations_by_id(&self, caller: &Caller, ids: &[Uuid]) -> Result<Vec<Operation>> {
        let operations = self.store.operations_by_id(caller.scope(), ids).await?;
        Ok(operations.into_iter().map(|operation| operation.shown_to(caller)).collect())
    }

    pub async fn tofu_runs(&self, caller: &Caller, operation: Uuid) -> Result<Vec<TofuRun>> {
        Ok(self.store.tofu_runs(&self.find_operation(caller, operation).await?).await?)
    }

    /// The id of each operation that has an event. Some can be missed while the connection is down.
    pub async fn announcements(&self) -> Result<impl Stream<Item = Result<Uuid>> + use<>> {
        Ok(self.store.announcements().await?.map_err(Error::from))
    }

    /// With its whole plan, which the caller may not be allowed to read.
    pub(crate) async fn find_operation(&self, caller: &Caller, id: Uuid) -> Result<Operation> {
        let found = self.store.operations_by_id(caller.scope(), &[id]).await?.pop();
        Ok(found.ok_or_else(|| Problem::not_found("operation", id))?)
    }
}
