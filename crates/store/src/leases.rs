//! Who may act on an operation, and who observes a cluster. Leases run by the database's clock.

use std::time::Duration;

use domain::{ClusterName, Observation};
use uuid::Uuid;

use crate::{Error, Result, Store, Tx};

/// How long an operation's lease lasts after each renewal.
pub const LEASE: Duration = Duration::from_secs(12);
const OBSERVER_LEASE: Duration = Duration::from_secs(6);

#[derive(Clone, Copy, Debug)]
pub struct Lease {
    pub operation: Uuid,
    pub token: Uuid,
}

fn held(result: sqlx::postgres::PgQueryResult) -> Result<()> {
    if result.rows_affected() == 1 { Ok(()) } else { Err(Error::LeaseLost) }
}

impl Tx {
    /// The caller holds the tenant's lock, and has seen that it is this operation's turn. A lease that has run out on
    /// another of the tenant's operations ends here, so that its worker can record no more.
    pub async fn lease(&mut self, tenant: Uuid, operation: Uuid) -> Result<Lease> {
        let lease = Lease { operation, token: Uuid::new_v4() };
        sqlx::query!(
            "WITH lapsed AS (
                UPDATE operations SET lease = NULL, lease_until = NULL
                WHERE tenant_id = $4 AND finished_at IS NULL AND id <> $1 AND lease IS NOT NULL
            )
            UPDATE operations SET state = 'running', attempts = attempts + 1, lease = $2,
                lease_until = now() + make_interval(secs => $3)
            WHERE id = $1",
            operation,
            lease.token,
            LEASE.as_secs_f64(),
            tenant
        )
        .execute(&mut *self.db)
        .await?;
        Ok(lease)
    }

    /// Fails unless the observer's lease is still this one, and keeps it so until the transaction ends.
    pub async fn observe(
        &mut self,
        cluster: &ClusterName,
        token: Uuid,
        observation: Option<Observation>,
    ) -> Result<()> {
        let renewal = sqlx::query!(
            "UPDATE observers SET lease_until = now() + make_interval(secs => $3), observation = coalesce($4, observation)
            WHERE cluster = $1 AND lease = $2",
            &**cluster,
            token,
            OBSERVER_LEASE.as_secs_f64(), observation.map(|seen| serde_json::json!(seen))
        );
        held(renewal.execute(&mut *self.db).await?)
    }
}

impl Store {
    /// A lease that has run out stays lost, because another worker may be acting on having seen it so.
    pub async fn renew(&self, lease: Lease) -> Result<()> {
        let renewal = sqlx::query!(
            "UPDATE operations SET lease_until = now() + make_interval(secs => $3)
            WHERE id = $1 AND lease = $2 AND lease_until > clock_timestamp()",
            lease.operation,
            lease.token,
            LEASE.as_secs_f64()
        );
        held(renewal.execute(&self.pool).await?)
    }

    /// Gives the lease up. The operation stays `running`, and the sweep enqueues it again after the pause.
    pub async fn park(&self, lease: Lease, waiting_for: &str, pause: Duration) -> Result<()> {
        let parking = sqlx::query!(
            "UPDATE operations SET lease = NULL, lease_until = NULL, waiting_for = $3,
                not_before = now() + make_interval(secs => $4)
            WHERE id = $1 AND lease = $2",
            lease.operation,
            lease.token,
            waiting_for,
            pause.as_secs_f64()
        );
        held(parking.execute(&self.pool).await?)
    }

    /// Takes the observer's lease if it is free, or this token's already.
    pub async fn become_observer(&self, cluster: &ClusterName, token: Uuid) -> Result<bool> {
        let taking = sqlx::query!(
            "INSERT INTO observers AS o (cluster, lease, lease_until) VALUES ($1, $2, now() + make_interval(secs => $3))
            ON CONFLICT (cluster) DO UPDATE SET lease = $2, lease_until = excluded.lease_until
            WHERE o.lease = $2 OR o.lease_until < now()",
            &**cluster,
            token,
            OBSERVER_LEASE.as_secs_f64()
        );
        Ok(taking.execute(&self.pool).await?.rows_affected() == 1)
    }

    pub async fn stop_observing(&self, token: Uuid) -> Result<()> {
        sqlx::query!("UPDATE observers SET lease_until = now() WHERE lease = $1", token).execute(&self.pool).await?;
        Ok(())
    }
}
