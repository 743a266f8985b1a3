:- module(planlog_requests, [checked_plan/2, checked_arguments/2, write_clashes/2, verdict/2]).
:- encoding(utf8).

/** <module> The exports that take Python's lists

For a plan term there is check_plan/3. Given one by mistake, these say so, where the questions behind them would only fail.
*/

:- use_module('../wire', []).

%!  checked_plan(+Request:list, -Answer:list) is det.
%!  checked_arguments(+Request:list, -Answer:list) is det.
%!  write_clashes(+Request:list, -Faults:list) is det.
%!  verdict(+Case:list, -Verdict:list) is det.
%
%   As in wire.pl.
%
%   @error domain_error(planlog_request, Request) if it is not of the form that they describe.

checked_plan(Request, Answer)      :- answered(checked_plan, Request, Answer).
checked_arguments(Request, Answer) :- answered(checked_arguments, Request, Answer).
write_clashes(Request, Faults)     :- answered(write_clashes, Request, Faults).
verdict(Case, Verdict)             :- answered(verdict, Case, Verdict).

answered(Question, Request, Answer) :-
    (   call(planlog_wire:Question, Request, Found)
    ->  Answer = Found
    ;   throw(error(domain_error(planlog_request, Request), context(Question/2, 'to check a plan term, use check_plan/3')))
    ).
