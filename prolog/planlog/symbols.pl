:- module(planlog_symbols, [source_symbols/2, first_unreadable/2]).
:- encoding(utf8).
:- set_prolog_flag(optimise, true).

/** <module> The symbols in a user's Prolog source

The text is read, never loaded: no directive, term expansion or quasi quotation runs. The operators that it declares
or takes from a standard library live in a module that is gone when the answer is given.
*/

:- use_module(library(apply), [maplist/2]).
:- use_module(library(lists), [member/2]).
:- use_module(library(modules), [in_temporary_module/3]).

%!  source_symbols(+Text:string, -Symbols:list) is det.
%
%   Each is symbol(Name, Kind, Owners, Arity, Start, End, Sound), with offsets in characters. Kind is `null` for a
%   reference. Clauses of one predicate that follow each other are one definition.

source_symbols(Text, Symbols) :-
    source_clauses(Text, Clauses),
    phrase(rows(Clauses, []), Symbols).

%!  first_unreadable(+Text:string, -Offset) is det.
%
%   Offset is where the text before the first unreadable clause ends, or `null` if there is no such clause.

first_unreadable(Text, Offset) :-
    source_clauses(Text, Clauses),
    ( memberchk(unreadable(_, From, _), Clauses) -> Offset = From ; Offset = null ).

source_clauses(Text, Clauses) :-
    setup_call_cleanup(open_string(Text, In),
                       in_temporary_module(Module, true, planlog_symbols:clauses(In, Module, Clauses)),
                       close(In)).

clauses(In, Module, Clauses) :-
    stream_property(In, position(Before)),
    character_count(In, From),
    % This finds the clause's end without building a term, and so without the recursion that can crash the process.
    catch('$raw_read'(In, Raw), error(syntax_error(_), _), Raw = ''),
    character_count(In, To),
    (   ( Raw == end_of_file ; To =:= From )
    ->  Clauses = []
    ;   (   readable(Raw),
            set_stream_position(In, Before),
            read_clause_at(In, Module, Term, Layout)
        ->  arg(1, Layout, Start),
            character_count(In, End),
            declare_operators(Term, Module),
            Clause = clause(Term, Layout, Start, End)
        ;   Clause = unreadable(Raw, From, To)
        ),
        Clauses = [Clause|Rest],
        clauses(In, Module, Rest)
    ).

% Brackets are the only nesting that the reader keeps on the C stack. Their count bounds the depth.
readable(Raw) :-
    atom_length(Raw, Length),
    Length > 0,
    (   Length =< 10 000
    ->  true
    ;   Length =< 250 000,
        split_string(Raw, "([{", "", Pieces),
        length(Pieces, Count),
        Count =< 10 000
    ).

% Asking for the quasi quotations keeps the reader from calling their parsers.
read_clause_at(In, Module, Term, Layout) :-
    catch(read_term(In, Term, [module(Module), subterm_positions(Layout), quasi_quotations(_)]), error(_, _), fail).

declare_operators(Term, Module) :-
    forall(( subsumes_term((:- _), Term),
             Term = (:- Directive),
             declared_operator(Directive, op(Priority, Type, Names)),
             operator_name(Names, Name)
           ),
           catch(op(Priority, Type, Module:Name), error(_, _), true)).

declared_operator(Directive, Operator) :-
    nonvar(Directive),
    directive_operator(Directive, Operator),
    ground(Operator).

directive_operator(op(Priority, Type, Names), op(Priority, Type, Names)).
directive_operator((First, Second), Operator) :-
    ( declared_operator(First, Operator) ; declared_operator(Second, Operator) ).
directive_operator(module(_, Exports), Operator) :-
    is_list(Exports),
    member(Operator, Exports).
directive_operator(use_module(Library), Operator) :-
    library_exports(Library, Exports),
    member(Operator, Exports).
directive_operator(use_module(Library, _), Operator) :-
    directive_operator(use_module(Library), Operator).

% A qualified name loses its module, or the operator would outlive the reading.
operator_name(Name, Name) :-
    atom(Name).
operator_name(_:Names, Name) :-
    operator_name(Names, Name).
operator_name([First|Rest], Name) :-
    ( operator_name(First, Name) ; operator_name(Rest, Name) ).

library_exports(Library, Exports) :-
    ground(Library),
    Library = library(Path),
    plain_path(Path),
    absolute_file_name(Library, File, [extensions([pl]), access(read), file_errors(fail)]),
    setup_call_cleanup(open(File, read, In, [encoding(utf8)]), header_exports(In, Exports), close(In)).

plain_path(Folder/Name) :-
    !,
    maplist(plain_path, [Folder, Name]).
plain_path(Name) :-
    atom(Name),
    atom_length(Name, Length),
    Length < 100,
    forall(sub_atom(Name, _, 1, _, Char), char_type(Char, csym)).

header_exports(In, Exports) :-
    read_clause_at(In, system, (:- Directive), _),
    (   Directive = encoding(_)
    ->  header_exports(In, Exports)
    ;   Directive = module(_, Exports)
    ).

%   rows(+Clauses, +Owners)//

rows([], _) -->
    [].
rows([unreadable(Raw, From, To)|Clauses], Owners) -->
    (   { leading_name(Raw, Name) }
    ->  { atom_length(Raw, Length), Start is max(From, To - Length - 1) },
        row(Name, "predicate", Owners, null, Start, To, false)
    ;   []
    ),
    rows(Clauses, Owners).
rows([clause(Term, Layout, Start, End0)|Clauses0], Owners0) -->
    (   { subsumes_term((:- _), Term) ; subsumes_term((?- _), Term) }
    ->  { arg(1, Term, Directive), Clauses = Clauses0 },
        directive(Directive, Start, End0, Owners0, Owners),
        body(Term, Layout, Owners)
    ;   { Owners = Owners0, defines(Term, Owners0, Key) }
    ->  { Key = key(Name, Arity, Kind, Within), name_text(Name, Owner) },
        row(Name, Kind, Within, Arity, Start, End, true),
        same_predicate([clause(Term, Layout, Start, End0)|Clauses0], Owners, Key, [Owner], End0, End, Clauses)
    ;   { Owners = Owners0, Clauses = Clauses0 }
    ),
    rows(Clauses, Owners).

same_predicate([clause(Term, Layout, _, End1)|Clauses0], Owners, Key, Inside, _, End, Clauses) -->
    { defines(Term, Owners, Key) },
    !,
    body(Term, Layout, Inside),
    same_predicate(Clauses0, Owners, Key, Inside, End1, End, Clauses).
same_predicate(Clauses, _, _, _, End, End, Clauses) -->
    [].

defines(Term, Owners, Key) :-
    callable(Term),
    (   Term = Module:Inner
    ->  atom(Module),
        name_text(Module, Owner),
        defines(Inner, [Owner], Key)
    ;   neck(Term, Left, Kind)
    ->  ( subsumes_term((_, _), Left) -> arg(1, Left, Head) ; Head = Left ),
        defines(Head, Owners, key(Name, Arity, _, Within)),
        Key = key(Name, Arity, Kind, Within)
    ;   name_arity(Term, Name, Arity),
        Key = key(Name, Arity, "predicate", Owners)
    ).

neck((Head :- _), Head, "predicate").
neck((Head => _), Head, "predicate").
neck((Head --> _), Head, "rule").

name_arity(Term, Name, Arity) :-
    (   compound(Term)
    ->  compound_name_arity(Term, Name, Arity)
    ;   Name = Term,
        Arity = 0
    ),
    atom(Name).

directive(Directive, Start, End, _, [Owner]) -->
    { subsumes_term(module(_, _), Directive), arg(1, Directive, Name), atom(Name) },
    !,
    { name_text(Name, Owner) },
    row(Name, "module", [], null, Start, End, true).
directive(Directive, Start, End, Owners, Owners) -->
    { subsumes_term(op(_, _, _), Directive), ground(Directive) },
    !,
    { arg(3, Directive, Names), findall(Name, operator_name(Names, Name), Operators) },
    operators(Operators, Owners, Start, End).
directive(_, _, _, Owners, Owners) -->
    [].

operators([], _, _, _) -->
    [].
operators([Name|Names], Owners, Start, End) -->
    row(Name, "operator", Owners, null, Start, End, true),
    operators(Names, Owners, Start, End).

% Any term in a body may be called, so each one that has a name counts as a reference.
body(Term, parentheses_term_position(_, _, Layout), Owners) -->
    !,
    body(Term, Layout, Owners).
body(Term, term_position(_, _, _, _, [Layout]), Owners) -->
    { Term = (:- Body) ; Term = (?- Body) },
    !,
    (   { subsumes_term(module(_, _), Body) ; subsumes_term(op(_, _, _), Body) }
    ->  []
    ;   references(Layout, Body, Owners)
    ).
body(Term, term_position(_, _, _, _, [_, Layout]), Owners) -->
    { neck(Term, _, _) },
    !,
    { arg(2, Term, Body) },
    references(Layout, Body, Owners).
body(_, _, _) -->
    [].

references(Layout, _, _) -->
    { var(Layout) },
    !.
references(From-To, Term, Owners) -->
    { atom(Term) },
    !,
    row(Term, null, Owners, 0, From, To, true).
references(term_position(_, _, From, To, Layouts), Term, Owners) -->
    { compound(Term), compound_name_arguments(Term, Name, Arguments), atom(Name) },
    !,
    (   { Name == (',') }
    ->  []
    ;   { length(Arguments, Arity) },
        row(Name, null, Owners, Arity, From, To, true)
    ),
    each_reference(Layouts, Arguments, Owners).
references(list_position(_, _, Layouts, _), List, Owners) -->
    !,
    each_reference(Layouts, List, Owners).
references(brace_term_position(_, _, Layout), {Term}, Owners) -->
    !,
    references(Layout, Term, Owners).
references(parentheses_term_position(_, _, Layout), Term, Owners) -->
    !,
    references(Layout, Term, Owners).
references(_, _, _) -->
    [].

each_reference([Layout|Layouts], [Term|Terms], Owners) -->
    !,
    references(Layout, Term, Owners),
    each_reference(Layouts, Terms, Owners).
each_reference(_, _, _) -->
    [].

leading_name(Raw, Name) :-
    ( sub_atom(Raw, 0, 200, _, Start) -> true ; Start = Raw ),
    split_string(Start, "", " \t\r\n", [Trimmed]),
    split_string(Trimmed, "(:-=. \t\r\n", "", [Name|_]),
    sub_atom(Name, 0, 1, _, First),
    char_type(First, lower).

row(Name, Kind, Owners, Arity, Start, End, Sound) -->
    { name_text(Name, Text) },
    [symbol(Text, Kind, Owners, Arity, Start, End, Sound)].

% An escape can put half of a surrogate pair in a name, which no encoding can carry.
name_text(Name, Text) :-
    atom_codes(Name, Codes),
    (   member(Code, Codes),
        between(0xD800, 0xDFFF, Code)
    ->  Text = "\uFFFD"
    ;   string_codes(Text, Codes)
    ).
