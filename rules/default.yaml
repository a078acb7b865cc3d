# The default rule table. The first row whose conditions all hold decides what happens to a finding.
# The rows of your own file come before these.
rules:
  # A status that is not mapped, or an amount or currency that cannot be read.
  - name: default_invalid_record
    kind: invalid_record
    action: review
    severity: medium
    teams: engineering

  # Money is held, and no order exists.
  - name: default_missing_order
    kind: missing_order
    action: review
    severity: high
    teams: [support, engineering]

  # The order and the payment are in different currencies.
  - name: default_currency_mismatch
    kind: currency_mismatch
    action: review
    severity: critical
    teams: finance

  # A dispute is open, or the shop does not show how it ended.
  - name: default_dispute
    kind: dispute
    action: review
    severity: high
    teams: finance

  # Several payments hold more than the order is worth.
  - name: default_duplicate_charge
    kind: duplicate_charge
    action: review
    severity: critical
    teams: support

  # Money is held for an order that was canceled or has expired.
  - name: default_paid_after_cancel
    kind: paid_after_cancel
    action: review
    severity: high
    teams: support

  # The shop shows more refunded than the provider paid back.
  - name: default_refund_not_sent
    kind: refund_not_sent
    action: review
    severity: high
    teams: support

  # The provider refunded more than the shop shows.
  - name: default_refund_not_recorded
    kind: refund_not_recorded
    action: review
    severity: medium
    teams: finance

  # An authorization is about to lapse uncollected.
  - name: default_not_captured
    kind: not_captured
    action: review
    severity: high
    teams: finance

  # Money has been processing for longer than its method takes.
  - name: default_stuck_pending
    kind: stuck_pending
    action: review
    severity: low
    teams: support

  # The order is marked paid, and no payment succeeded.
  - name: default_paid_without_payment
    kind: paid_without_payment
    action: review
    severity: critical
    teams: finance

  # Too much or too little was collected.
  - name: default_amount_mismatch
    kind: amount_mismatch
    action: review
    severity: critical
    teams: finance

  # A transfer on a bank statement has paid an order that is still unpaid. Only a rule of your own completes it without a person.
  - name: default_transfer_not_applied
    kind: missed_completion
    method: transfer
    action: review
    severity: high
    teams: finance

  # The exact amount was collected, and the order is still unpaid. For a week, the shop is told again.
  - name: default_recent_missed_completion
    kind: missed_completion
    max_age: 7d
    action: auto_fix
    severity: high
    teams: engineering

  # After a week a person decides: the customer may have been served in another way.
  - name: default_missed_completion
    kind: missed_completion
    action: review
    severity: high
    teams: engineering

  # The money agrees, but the payment id, the customer or the times do not.
  - name: default_reference_mismatch
    kind: reference_mismatch
    action: review
    severity: low
    teams: engineering

  # A period was paid, and the shop did not extend the access. Some handlers add a period each time they
  # hear of a renewal, so it is resent only if a rule of your own says auto_fix.
  - name: default_renewal_not_applied
    kind: renewal_not_applied
    action: review
    severity: high
    teams: support

  # The shop grants access beyond what is paid, and the grace period is over.
  - name: default_access_not_paid
    kind: access_not_paid
    action: review
    severity: high
    teams: support

  # The provider paid out, and the books do not have it.
  - name: default_payout_not_recorded
    kind: payout_not_recorded
    action: review
    severity: high
    teams: finance

  # The provider paid out, and the bank's statements of those days do not have it.
  - name: default_payout_not_received
    kind: payout_not_received
    action: review
    severity: critical
    teams: finance

  # The bank or the books have another amount, or a payout that failed or does not exist; or its items do not add up.
  - name: default_payout_mismatch
    kind: payout_mismatch
    action: review
    severity: high
    teams: finance

  # In one month, a provider charged more for some payments than `expected_fees` allows.
  - name: default_fee_overcharge
    kind: fee_overcharge
    action: review
    severity: medium
    teams: finance

  # A month's close does not arrive at the balance that the provider states.
  - name: default_balance_mismatch
    kind: balance_mismatch
    action: review
    severity: high
    teams: finance

  # Some records could not be checked for longer than `horizon`, all for one cause.
  - name: default_not_checked
    kind: not_checked
    action: review
    severity: medium
    teams: finance
