use std::time::Duration;

use super::*;
use crate::testing::TestDatabase;

const HOUR: Duration = Duration::from_secs(3600);
const DISABLE: AccountChange = AccountChange { role: None, disabled: Some(true) };

crate::on_both_engines! {
    async fn first_start_links_make_one_admin_between_them(db: TestDatabase) {
        let expired = db.invite_first_admin(Duration::ZERO).await.unwrap().unwrap();
        assert!(!db.accept_invitation(&expired, "late", "hash").await.unwrap());
        let first = db.invite_first_admin(HOUR).await.unwrap().unwrap();
        let second = db.invite_first_admin(HOUR).await.unwrap().unwrap();
        assert_eq!(db.invitee(&second).await.unwrap(), Some(Invitee::FirstAdmin));

        let (a, b) = tokio::join!(db.accept_invitation(&first, "a", "hash"), db.accept_invitation(&second, "b", "hash"));
        assert_ne!(a.unwrap(), b.unwrap());
        assert_eq!(db.accounts().await.unwrap().len(), 1);
        for spent in [first, second] {
            assert_eq!(db.invitee(&spent).await.unwrap(), None);
        }
        assert_eq!(db.invite_first_admin(HOUR).await.unwrap(), None);
    }

    async fn a_link_sets_its_own_accounts_password_once_and_ends_its_sessions(db: TestDatabase) {
        for name in ["a", "b"] {
            assert!(db.add_account(name, Role::Viewer, "test").await.unwrap());
        }
        let session = db.open_session("a", HOUR, "127.0.0.1").await.unwrap();
        let replaced = db.invite("a", HOUR, "test").await.unwrap();
        let link = db.invite("a", HOUR, "test").await.unwrap();
        assert!(!db.accept_invitation(&replaced, "a", "old").await.unwrap());
        assert!(!db.accept_invitation(&link, "b", "other").await.unwrap());
        assert!(db.session_account(&session).await.unwrap().is_some());

        assert!(db.accept_invitation(&link, "a", "new").await.unwrap());
        assert!(!db.accept_invitation(&link, "a", "again").await.unwrap());
        assert_eq!(db.password_hash("a").await.unwrap().as_deref(), Some("new"));
        assert_eq!(db.password_hash("b").await.unwrap(), None);
        assert_eq!(db.session_account(&session).await.unwrap(), None);
    }

    async fn sessions_end_by_time_by_choice_and_by_disabling(db: TestDatabase) {
        db.add_account("a", Role::Reviewer, "test").await.unwrap();
        let closed = db.open_session("a", HOUR, "").await.unwrap();
        let open = db.open_session("a", HOUR, "").await.unwrap();
        let expired = db.open_session("a", Duration::ZERO, "").await.unwrap();
        db.close_session(&closed).await.unwrap();
        for ended in [&closed, &expired] {
            assert_eq!(db.session_account(ended).await.unwrap(), None);
        }
        assert_eq!(db.session_account(&open).await.unwrap().unwrap().role, Role::Reviewer);
        assert!(db.change_account("a", DISABLE, "test").await.unwrap());
        assert_eq!(db.session_account(&open).await.unwrap(), None);
    }

    async fn the_last_admin_stays(db: TestDatabase) {
        for name in ["a", "b"] {
            db.add_account(name, Role::Admin, "test").await.unwrap();
        }
        let demote = AccountChange { role: Some(Role::Viewer), disabled: None };
        let (a, b) = tokio::join!(db.change_account("a", DISABLE, "b"), db.change_account("b", demote, "a"));
        assert_ne!(a.unwrap(), b.unwrap());
        assert!(has_admin(&db.store).await.unwrap());
    }

    async fn a_token_works_until_it_expires_or_is_revoked(db: TestDatabase) {
        db.add_account("a", Role::Viewer, "test").await.unwrap();
        let token = |expires_at| NewToken { name: "ci", role: Role::Viewer, owner: Some("a"), expires_at };
        let (_, expired) = db.add_token(token(Some(Utc::now())), "a").await.unwrap();
        let (id, secret) = db.add_token(token(None), "a").await.unwrap();
        assert_eq!(db.use_token(&expired).await.unwrap(), None);
        assert_eq!(db.use_token(&secret).await.unwrap().unwrap().id, id);
        assert!(db.tokens().await.unwrap()[0].last_used_at.is_some());

        assert!(matches!(db.revoke_token(&id, Some("b"), "b").await, Err(Error::NotFound(_))));
        db.revoke_token(&id, None, "test").await.unwrap();
        assert_eq!(db.use_token(&secret).await.unwrap(), None);
    }

    async fn attempts_are_counted_within_their_window(db: TestDatabase) {
        assert_eq!(db.count_attempt("x", Duration::ZERO).await.unwrap(), 1);
        assert_eq!(db.count_attempt("x", HOUR).await.unwrap(), 1);
        assert_eq!(db.count_attempt("x", HOUR).await.unwrap(), 2);
        db.forgive_attempt("x").await.unwrap();
        assert_eq!(db.count_attempt("x", HOUR).await.unwrap(), 2);
        assert_eq!(db.count_attempt("y", HOUR).await.unwrap(), 1);
    }
}
