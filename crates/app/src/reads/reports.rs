use domain::{Caller, Code, Consumption, Page, Sizing, Timestamp};
use store::Grouping;

use crate::app::App;
use crate::error::{Result, refuse};

impl App {
    /// Each namespace's quota beside its peak since then, from the one after `cluster/name` on.
    pub async fn sizing(&self, caller: &Caller, since: Timestamp, after: &str, limit: usize) -> Result<Page<Sizing>> {
        Ok(self.store.sizing(caller.scope(), since, &after.replace('\0', ""), limit).await?)
    }

    pub async fn consumption(
        &self,
        caller: &Caller,
        from: Timestamp,
        to: Timestamp,
        by: Grouping,
    ) -> Result<Vec<Consumption>> {
        if from > to {
            return refuse(Code::Malformed, format!("The period ends before it begins, at {from}."));
        }
        Ok(self.store.consumption(caller.scope(), from, to, by).await?)
    }
}
