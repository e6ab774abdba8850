"""`python -m idkmesh_ledger`."""

from idkmesh_ledger.cli import main

raise SystemExit(main())
