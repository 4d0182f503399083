"""Run by `Database.migrate`, inside its transaction.

Each service keeps a branch of its own in versions/. A migration only adds, so that the release before it still runs.
"""

from alembic import context

context.configure(connection=context.config.attributes["connection"], transactional_ddl=True)
context.run_migrations()
