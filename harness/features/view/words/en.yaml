view:
  plans: Plans
  report: Report
  skip: Skip to the content
  trail: Where you are
  tabs: Screens of this run
  problem: This cannot be shown
  not_found: There is nothing at this address. The run may have been moved or deleted.

refused:
  token: Open the whole address that `harness view` printed. It has a new token each time that it starts.
  host: This server does not go by that name. Open the address that `harness view` printed.
  origin: Requests from other sites are refused.
  path: This path is refused.
  size: This request is larger than the limit of 1 MB.
